#include "tools/nnrt/io/content.h"

#include "absl/strings/match.h"
#include "frameworks/runtime/foreign_format.h"

namespace nnrt::cli {

namespace {

struct Magic {
  size_t offset;
  absl::string_view bytes;
  const char* kind;
};

constexpr Magic kUnsupported[] = {
    {0, "GIF8", "a GIF image"},
    {0, "BM", "a BMP image"},
    {0, "II*", "a TIFF image"},
    {0, {"MM\0*", 4}, "a TIFF image"},
    {8, "WEBP", "a WebP image"},
    {4, "ftyp", "a HEIC or AVIF image, or a video"},
};

}  // namespace

bool IsNpy(absl::string_view bytes) {
  return absl::StartsWith(bytes, "\x93NUMPY");
}

bool IsPng(absl::string_view bytes) {
  return absl::StartsWith(bytes, "\x89PNG");
}

bool IsJpeg(absl::string_view bytes) {
  return absl::StartsWith(bytes, "\xff\xd8\xff");
}

const char* UnsupportedKind(absl::string_view bytes) {
  for (const Magic& magic : kUnsupported) {
    if (absl::StartsWithIgnoreCase(absl::ClippedSubstr(bytes, magic.offset),
                                   magic.bytes)) {
      return magic.kind;
    }
  }
  const ForeignFormat* format = ForeignFormatOf(bytes);
  return format == nullptr ? nullptr : format->name;
}

uint32_t ReadNumber(absl::string_view bytes, size_t offset, size_t size,
                    Endian endian) {
  bytes = absl::ClippedSubstr(bytes, offset, size);
  uint32_t number = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    const size_t at = endian == Endian::kBig ? i : bytes.size() - 1 - i;
    number = number << 8 | static_cast<uint8_t>(bytes[at]);
  }
  return number;
}

}  // namespace nnrt::cli
