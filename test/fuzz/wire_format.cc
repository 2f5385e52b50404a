#include "test/fuzz/wire_format.h"

namespace nnrt::fuzz {

std::optional<uint64_t> TakeVarint(absl::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::optional<Field> TakeField(absl::string_view& bytes) {
  constexpr uint64_t kTags = 32 << 3;
  const char* const start = bytes.data();
  Field field = {.tag = TakeVarint(bytes).value_or(0)};
  if (field.tag < 8 || field.tag >= kTags) return std::nullopt;
  std::optional<uint64_t> size;
  if (absl::string_view rest = bytes; field.type() == Field::kVarint) {
    if (TakeVarint(rest)) size = bytes.size() - rest.size();
  }
  if (field.type() == Field::kCounted) size = TakeVarint(bytes);
  if (field.type() == Field::kFixed64) size = 8;
  if (field.type() == Field::kFixed32) size = 4;
  if (!size || *size > bytes.size()) return std::nullopt;
  field.value = bytes.substr(0, *size);
  bytes.remove_prefix(*size);
  field.whole = {start, static_cast<size_t>(bytes.data() - start)};
  return field;
}

std::vector<Field> FieldsOf(absl::string_view message) {
  std::vector<Field> fields;
  const auto add_children = [&](int parent, uint64_t tag,
                                absl::string_view bytes) {
    const size_t first = fields.size();
    while (!bytes.empty()) {
      std::optional<Field> field = TakeField(bytes);
      if (!field) return fields.resize(first);
      field->kind = tag << 8 | field->tag;
      field->parent = parent;
      fields.push_back(*field);
    }
  };
  add_children(Field::kNoParent, 0, message);
  for (int i = 0; i < std::ssize(fields); ++i) {
    if (fields[i].type() == Field::kCounted) {
      add_children(i, fields[i].tag, fields[i].value);
    }
  }
  return fields;
}

}  // namespace nnrt::fuzz
