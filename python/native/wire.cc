#include "python/native/wire.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <utility>

#include "frameworks/import/file_stream.h"

namespace nnrt::python {

absl::StatusOr<FieldValues> FindField(const File& file, size_t begin,
                                      size_t end, int number) {
  using Wire = google::protobuf::internal::WireFormatLite;
  FieldValues values;
  if (!std::in_range<int>(end - begin)) return values;
  FileStream stream(file, begin, end, FileStream::kShortSteps);
  google::protobuf::io::CodedInputStream input(stream.get());
  while (const uint32_t tag = input.ReadTag()) {
    if (tag == Wire::MakeTag(number, Wire::WIRETYPE_VARINT)) {
      uint64_t value = 0;
      if (!input.ReadVarint64(&value)) break;
      values.integers.push_back(static_cast<int64_t>(value));
    } else if (tag == Wire::MakeTag(number, Wire::WIRETYPE_LENGTH_DELIMITED)) {
      int size = 0;
      if (!input.ReadVarintSizeAsInt(&size) || !input.Skip(size)) break;
      values.ranges.emplace_back(begin + input.CurrentPosition() - size,
                                 begin + input.CurrentPosition());
    } else if (!Wire::SkipField(&input, tag)) {
      break;
    }
  }
  NNRT_RETURN_IF_ERROR(stream.status());
  return values;
}

}  // namespace nnrt::python
