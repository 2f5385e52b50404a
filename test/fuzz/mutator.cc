#include "test/fuzz/mutator.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "frameworks/runtime/digest.h"
#include "test/fuzz/wire_format.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

namespace nnrt::fuzz {

namespace {

using Pieces = std::vector<absl::string_view>;

// The header of a .nnrt file, as in docs/c-api.md.
constexpr size_t kFileSizeAt = 16;
constexpr size_t kMetadataSizeAt = 24;
constexpr size_t kHeaderSize = 32;

template <typename T>
void Overwrite(std::string& bytes, size_t offset, T value) {
  if (offset + sizeof value > bytes.size()) return;
  std::memcpy(&bytes[offset], &value, sizeof value);
}

// Empty if the file has no such part.
absl::string_view MetadataOf(absl::string_view file) {
  if (file.size() < kHeaderSize) return {};
  uint64_t size = 0;
  std::memcpy(&size, &file[kMetadataSizeAt], sizeof size);
  return file.substr(kHeaderSize, size);
}

// `text` with `other` in the place of `part`, which lies within it.
std::string Spliced(absl::string_view text, absl::string_view part,
                    absl::string_view other) {
  const size_t start = part.data() - text.data();
  return absl::StrCat(text.substr(0, start), other,
                      text.substr(start + part.size()));
}

Pieces WordsOf(absl::string_view text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \t\r\n,:\"'()[]{}"),
                        absl::SkipEmpty());
}

}  // namespace

int64_t Mutator::Integer(int64_t old) {
  constexpr int kEdges[] = {4, 5, 6, 7, 8, 15, 16, 24, 31, 32, 36, 62, 63};
  switch (Below(5)) {
    case 0:
      return static_cast<int64_t>(old + Below(5) - 2);
    case 1:
    case 2:
      return static_cast<int64_t>(Below(9)) - 2;
    case 3:
      return static_cast<int64_t>(Below(OneIn(2) ? 24 : 200));
    default:
      const uint64_t edge =
          (uint64_t{1} << kEdges[Below(std::size(kEdges))]) + Below(3) - 1;
      return static_cast<int64_t>(OneIn(3) ? -edge : edge);
  }
}

double Mutator::Real() {
  constexpr double kOdd[] = {0.5,
                             1e-3,
                             1e-38,
                             1e-45,
                             1e-300,
                             3e38,
                             std::numeric_limits<double>::infinity(),
                             std::numeric_limits<double>::quiet_NaN()};
  if (OneIn(2)) return static_cast<double>(Integer(0));
  return (OneIn(3) ? -1 : 1) * kOdd[Below(std::size(kOdd))];
}

void Mutator::ChangeBytes(std::string& bytes) {
  constexpr size_t kGrowth = 16;
  const size_t size = bytes.size();
  bytes.resize(size + kGrowth);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size,
                                bytes.size()));
}

void Mutator::ChangeElement(std::string& elements) {
  const auto write = [&](auto value) {
    size_t offset = Below(elements.size() / sizeof value) * sizeof value;
    // Axes and the like are short, and each starts a block of a .nnrt file.
    if (OneIn(2)) {
      offset = offset / kAlignment * kAlignment + Below(4) * sizeof value;
    }
    Overwrite(elements, offset, value);
  };
  switch (Below(5)) {
    case 0:
      return write(static_cast<uint8_t>(Integer(0)));
    case 1:
      return write(static_cast<int32_t>(Integer(0)));
    case 2:
      return write(static_cast<float>(Real()));
    default:
      return write(Integer(0));
  }
}

void Mutator::ChangeVarints(std::string& varints) {
  absl::string_view rest = varints;
  for (size_t skip =
           Below(OneIn(4) ? rest.size() : std::min<size_t>(rest.size(), 5));
       skip > 0; --skip) {
    TakeVarint(rest);
  }
  const absl::string_view from = rest;
  const auto old = static_cast<int64_t>(TakeVarint(rest).value_or(0));
  // Doubled, it is the same number in a zigzag field.
  const uint64_t value = static_cast<uint64_t>(Integer(old)) << Below(2);
  varints =
      Spliced(varints, from.substr(0, OneIn(5) ? 0 : from.size() - rest.size()),
              OneIn(6) ? "" : Varint(value));
}

void Mutator::ChangeMessage(std::string& message) {
  const std::vector<Field> fields = FieldsOf(message);
  const std::vector<Field> offers = FieldsOf(donor_);
  if (fields.empty() || offers.empty() || OneIn(20)) {
    return ChangeBytes(message);
  }
  const Field* field = &fields[Below(fields.size())];
  // One of the donor's fields that suits, or else the field itself.
  const auto offer = [&](const auto& suits) -> const Field& {
    const size_t first = Below(offers.size());
    for (size_t i = 0; i < offers.size(); ++i) {
      const Field& other = offers[(first + i) % offers.size()];
      if (suits(other)) return other;
    }
    return *field;
  };

  std::string changed;
  switch (Below(10)) {
    case 0:
      break;
    case 1:
      changed = absl::StrCat(field->whole, offer([&](const Field& other) {
                                             return other.kind >> 8 ==
                                                    field->kind >> 8;
                                           }).whole);
      break;
    case 2:
    case 3:
      changed = std::string(offer([&](const Field& other) {
                              return other.kind == field->kind;
                            }).whole);
      break;
    case 4:
      changed = field->With(offer([&](const Field& other) {
                              return other.type() == field->type();
                            }).value);
      break;
    default:
      std::string value(field->value);
      if (absl::string_view old = value; field->type() == Field::kVarint) {
        value = Varint(Integer(static_cast<int64_t>(*TakeVarint(old))));
      } else if (field->type() == Field::kFixed32) {
        Overwrite(value, 0, static_cast<float>(Real()));
      } else if (field->type() == Field::kFixed64) {
        Overwrite(value, 0, Real());
      } else if (OneIn(2)) {
        ChangeElement(value);
      } else if (OneIn(4)) {
        ChangeBytes(value);
      } else {
        ChangeVarints(value);
      }
      changed = field->With(value);
  }
  while (field->parent != Field::kNoParent) {
    const Field& parent = fields[field->parent];
    changed = parent.With(Spliced(parent.value, field->whole, changed));
    field = &parent;
  }
  message = Spliced(message, field->whole, changed);
}

void Mutator::ChangeContainer(std::string& file) {
  std::string metadata(MetadataOf(file));
  const auto data_start = [&] {
    return RoundUp(kHeaderSize + metadata.size(), kAlignment);
  };
  if (metadata.empty() || data_start() > file.size() || OneIn(50)) {
    return ChangeBytes(file);
  }
  std::string data = file.substr(data_start());
  if (data.size() > kDigestSize && OneIn(3)) {
    ChangeElement(data);
  } else {
    Mutator(random_(), MetadataOf(donor_)).ChangeMessage(metadata);
  }
  file.resize(kHeaderSize);
  Overwrite<uint64_t>(file, kMetadataSizeAt, metadata.size());
  file += metadata;
  file.resize(data_start());
  file = Sealed(file + data);
}

void Mutator::ChangeText(std::string& text) {
  const bool by_line = OneIn(3);
  const auto split = [&](absl::string_view whole) {
    return by_line ? Pieces(absl::StrSplit(whole, '\n')) : WordsOf(whole);
  };
  const Pieces pieces = split(text);
  const Pieces offers = split(donor_);
  if (pieces.empty() || offers.empty() || OneIn(8)) return ChangeBytes(text);
  const absl::string_view piece = pieces[Below(pieces.size())];
  std::string changed(offers[Below(offers.size())]);
  if (int64_t old = 0; !by_line && absl::SimpleAtoi(piece, &old)) {
    changed = OneIn(10) ? absl::StrCat(Real()) : absl::StrCat(Integer(old));
  }
  if (OneIn(by_line ? 2 : 6)) {
    absl::StrAppend(&changed, by_line ? "\n" : ",", piece);
  }
  text = Spliced(text, piece, OneIn(8) ? "" : changed);
}

void Mutator::ChangeArray(std::string& file) {
  constexpr size_t kNpyLengthAt = 8;
  constexpr size_t kNpyTextAt = 10;
  const size_t end = file.find('\n', kNpyTextAt);
  if (!absl::StartsWith(file, "\x93NUMPY\x01") || end == std::string::npos ||
      OneIn(4)) {
    return OneIn(2) ? ChangeElement(file) : ChangeMessage(file);
  }
  std::string header = file.substr(kNpyTextAt, end - kNpyTextAt);
  Mutator(random_(), donor_.substr(0, donor_.find('}'))).ChangeText(header);
  file.replace(kNpyTextAt, end - kNpyTextAt, header);
  Overwrite(file, kNpyLengthAt, static_cast<uint16_t>(header.size() + 1));
}

std::string Sealed(absl::string_view file) {
  if (file.size() < kHeaderSize + kDigestSize) return std::string(file);
  std::string body(file.substr(0, file.size() - kDigestSize));
  Overwrite<uint64_t>(body, kFileSizeAt, file.size());
  return body + Digest({Buffer(nullptr, body.data(), body.size())});
}

}  // namespace nnrt::fuzz
