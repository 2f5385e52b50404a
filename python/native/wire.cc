#include "python/native/wire.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <utility>

namespace nnrt::python {

FieldValues FindField(absl::Span<const uint8_t> message, int number) {
  using Wire = google::protobuf::internal::WireFormatLite;
  FieldValues values;
  if (!std::in_range<int>(message.size())) return values;
  google::protobuf::io::CodedInputStream input(
      message.data(), static_cast<int>(message.size()));
  while (const uint32_t tag = input.ReadTag()) {
    if (tag == Wire::MakeTag(number, Wire::WIRETYPE_VARINT)) {
      uint64_t value = 0;
      if (!input.ReadVarint64(&value)) break;
      values.integers.push_back(static_cast<int64_t>(value));
    } else if (tag == Wire::MakeTag(number, Wire::WIRETYPE_LENGTH_DELIMITED)) {
      int size = 0;
      if (!input.ReadVarintSizeAsInt(&size) || !input.Skip(size)) break;
      values.ranges.emplace_back(input.CurrentPosition() - size,
                                 input.CurrentPosition());
    } else if (!Wire::SkipField(&input, tag)) {
      break;
    }
  }
  return values;
}

}  // namespace nnrt::python
