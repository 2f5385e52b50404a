// Protocol Buffers without a schema, which the lite runtime cannot reflect on.
#ifndef NNRT_TEST_FUZZ_WIRE_FORMAT_H_
#define NNRT_TEST_FUZZ_WIRE_FORMAT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace nnrt::fuzz {

std::string Varint(uint64_t value);
std::optional<uint64_t> TakeVarint(absl::string_view& bytes);

// A field of a message, or of the messages within it.
struct Field {
  enum Type { kVarint = 0, kFixed64 = 1, kCounted = 2, kFixed32 = 5 };
  static constexpr int kNoParent = -1;

  uint64_t number() const { return tag >> 3; }
  int type() const { return static_cast<int>(tag & 7); }
  std::string With(absl::string_view other) const {
    return absl::StrCat(Varint(tag),
                        type() == kCounted ? Varint(other.size()) : "", other);
  }

  uint64_t tag = 0;
  // The parent's tag and its own: a guess at its place in the schema.
  uint64_t kind = 0;
  int parent = kNoParent;
  absl::string_view whole;
  absl::string_view value;
};

std::optional<Field> TakeField(absl::string_view& bytes);

// Parents come before their children. Whatever parses as a message counts as
// one.
std::vector<Field> FieldsOf(absl::string_view message);

}  // namespace nnrt::fuzz

#endif  // NNRT_TEST_FUZZ_WIRE_FORMAT_H_
