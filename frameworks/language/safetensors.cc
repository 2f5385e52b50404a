#include "frameworks/language/safetensors.h"

#include <algorithm>

#include "frameworks/import/file_kinds.h"
#include "frameworks/language/json_file.h"
#include "graph/limits.h"
#include "ops/op_view.h"

namespace nnrt::language {

namespace {

absl::StatusOr<StoredTensor> ReadEntry(const Json& entry, const File& file,
                                       uint64_t start) {
  const auto type = entry.at("dtype").get<std::string>();
  if (type != "F32" && type != "F16" && type != "BF16") {
    return UnsupportedError("the type ", Quoted(type), " is not supported");
  }
  StoredTensor tensor = {file,
                         0,
                         {type == "F32"   ? DataType::kFloat32
                          : type == "F16" ? DataType::kFloat16
                                          : DataType::kUint16}};
  NNRT_RETURN_IF_ERROR(
      CheckInRange("rank", std::ssize(entry.at("shape")), 0, kMaxRank));
  for (const Json& extent : entry.at("shape")) {
    tensor.shape.Append({CountOf(extent)});
  }
  const int64_t begin = CountOf(entry.at("data_offsets").at(0));
  const int64_t end = CountOf(entry.at("data_offsets").at(1));
  if (begin < 0 || end < begin) {
    return InvalidError("its data_offsets are no range");
  }
  tensor.offset = start + begin;
  NNRT_RETURN_IF_ERROR(tensor.Check());
  if (end - begin != tensor.encoding.BytesOf(tensor.shape.NumElements())) {
    return InvalidError("it has ", end - begin, " bytes, which do not fit ",
                        type, " ", tensor.shape.ToString());
  }
  return tensor;
}

}  // namespace

absl::StatusOr<std::map<std::string, StoredTensor>> ReadSafetensors(
    const File& file) {
  uint64_t size = 0;
  if (file.size() < sizeof size) {
    return InvalidError("the file is cut short: it has ", file.size(),
                        " bytes");
  }
  NNRT_RETURN_IF_ERROR(file.ReadInto(0, sizeof size, &size));
  if (size > std::min(kMaxJsonBytes, file.size() - sizeof size)) {
    NNRT_ASSIGN_OR_RETURN(const std::string ends, ReadEnds(file));
    if (const FileKind* kind = KindOfFile(ends)) {
      return InvalidError("it is ", kind->name, "; ", kind->advice);
    }
    return InvalidError("the file is cut short or damaged: it has ",
                        file.size(), " bytes, and a header of ", size);
  }
  std::string header(size, '\0');
  NNRT_RETURN_IF_ERROR(file.ReadInto(sizeof size, size, header.data()));
  std::map<std::string, StoredTensor> tensors;
  NNRT_RETURN_IF_ERROR(ReadJson(header, [&](const Json& entries) {
    NNRT_RETURN_IF_ERROR(
        CheckInRange("tensors", std::ssize(entries), 0, kMaxStoredTensors));
    for (const auto& [name, entry] : entries.get_ref<const Json::object_t&>()) {
      if (name == "__metadata__") continue;
      absl::StatusOr<StoredTensor> tensor =
          ReadEntry(entry, file, sizeof size + size);
      NNRT_RETURN_IF_ERROR(
          InContext("tensor " + Quoted(name), tensor.status()));
      tensors.emplace(name, *std::move(tensor));
    }
    return absl::OkStatus();
  }));
  NNRT_RETURN_IF_ERROR(CheckApart(tensors));
  return tensors;
}

}  // namespace nnrt::language
