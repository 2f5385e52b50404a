#include "graph/status.h"

#include <cstddef>
#include <cstdint>

#include "absl/strings/cord.h"

namespace nnrt {
namespace {

constexpr absl::string_view kReturnCodePayload = "nnrt/return_code";
constexpr size_t kMaxQuotedBytes = 512;

// The length of the printable UTF-8 character that opens `text`, or 0.
size_t PrintableLength(absl::string_view text) {
  const auto byte = [&](size_t i) { return static_cast<uint8_t>(text[i]); };
  if (byte(0) < 0x80) return byte(0) >= 0x20 && byte(0) != 0x7f ? 1 : 0;
  if (byte(0) < 0xc2 || byte(0) > 0xf4) return 0;
  const size_t length = byte(0) < 0xe0 ? 2 : byte(0) < 0xf0 ? 3 : 4;
  if (text.size() < length) return 0;
  uint32_t code = byte(0) & (0x7fU >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte(i) & 0x3f);
  }
  // Two-byte codes below 0xa0 are control characters too.
  constexpr uint32_t kLeastCode[] = {0, 0, 0xa0, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code < kLeastCode[length] || code > 0x10ffff || surrogate ? 0 : length;
}

}  // namespace

absl::Status WithReturnCode(absl::Status status, OH_NN_ReturnCode code) {
  const char byte = static_cast<char>(code);
  status.SetPayload(kReturnCodePayload, absl::Cord({&byte, 1}));
  return status;
}

std::optional<OH_NN_ReturnCode> PinnedReturnCode(const absl::Status& status) {
  const auto payload = status.GetPayload(kReturnCodePayload);
  if (!payload) return std::nullopt;
  return static_cast<OH_NN_ReturnCode>((*payload)[0]);
}

absl::Status InContext(absl::string_view context, const absl::Status& status) {
  if (status.ok()) return status;
  absl::Status result(status.code(),
                      absl::StrCat(context, ": ", status.message()));
  const auto code = PinnedReturnCode(status);
  return code ? WithReturnCode(std::move(result), *code) : result;
}

std::string Printable(absl::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = PrintableLength(text);
    if (length == 0) {
      absl::StrAppend(
          &result, "\\x",
          absl::Hex(static_cast<uint8_t>(text[0]), absl::kZeroPad2));
    }
    result.append(text.data(), length);
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return result;
}

std::string Quoted(absl::string_view text) {
  return absl::StrCat("\"", Printable(text.substr(0, kMaxQuotedBytes)),
                      text.size() > kMaxQuotedBytes ? "...\"" : "\"");
}

}  // namespace nnrt
