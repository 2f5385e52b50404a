#include "frameworks/onnx/external_data.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "graph/budget.h"
#include "interfaces/proto/onnx_model.pb.h"

namespace nnrt::onnx {

namespace {

const std::string* Entry(const wire::Tensor& source, absl::string_view key) {
  for (const wire::Entry& entry : source.external_data()) {
    if (entry.key() == key) return &entry.value();
  }
  return nullptr;
}

absl::StatusOr<size_t> Number(const wire::Tensor& source, const char* key,
                              size_t fallback) {
  const std::string* text = Entry(source, key);
  size_t value = fallback;
  if (text == nullptr || absl::SimpleAtoi(*text, &value)) return value;
  return InvalidError("the ", key, " of its external data cannot be ",
                      Quoted(*text));
}

bool StaysInside(const std::string& location) {
  for (const absl::string_view step : absl::StrSplit(location, '/')) {
    if (step == "..") return false;
  }
  return !location.starts_with('/') && location.find('\0') == std::string::npos;
}

}  // namespace

absl::StatusOr<Buffer> ExternalData::Map(const wire::Tensor& source) {
  const std::string* location = Entry(source, "location");
  if (location == nullptr) {
    return InvalidError("its external data has no location");
  }
  if (!StaysInside(*location)) {
    return InvalidError("its external data, ", Quoted(*location),
                        ", must have a relative path without \"..\"");
  }
  if (folder_.empty()) {
    return InvalidError(
        "its data is in the file ", Quoted(*location),
        ", so the model must be loaded from its path and not from memory");
  }
  Buffer& file = files_[*location];
  if (!file.has_value()) {
    NNRT_ASSIGN_OR_RETURN(file, MapFile(folder_ + "/" + *location));
    Budget::Extend(file.size());
  }
  return file;
}

absl::StatusOr<Buffer> ExternalData::Read(const wire::Tensor& source,
                                          size_t size) {
  NNRT_ASSIGN_OR_RETURN(const Buffer file, Map(source));
  NNRT_ASSIGN_OR_RETURN(const size_t offset, Number(source, "offset", 0));
  NNRT_ASSIGN_OR_RETURN(const size_t length, Number(source, "length", size));
  if (length != size) {
    return InvalidError("its external data has ", length,
                        " bytes, and it needs ", size);
  }
  if (offset > file.size() || size > file.size() - offset) {
    return InvalidError("it needs ", size, " bytes from offset ", offset,
                        ", and ", Quoted(*Entry(source, "location")),
                        " has only ", file.size());
  }
  return file.Slice(offset, size);
}

std::vector<Buffer> ExternalData::files() const {
  std::vector<Buffer> files;
  files.reserve(files_.size());
  for (const auto& [location, file] : files_) files.push_back(file);
  return files;
}

}  // namespace nnrt::onnx
