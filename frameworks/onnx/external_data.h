// Tensors whose bytes lie in files beside the model.
#ifndef NNRT_FRAMEWORKS_ONNX_EXTERNAL_DATA_H_
#define NNRT_FRAMEWORKS_ONNX_EXTERNAL_DATA_H_

#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "frameworks/onnx/tensors.h"
#include "graph/file.h"

namespace nnrt::onnx {

class ExternalData {
 public:
  // The path is absolute, or empty for a model that is no file and so has none.
  explicit ExternalData(std::string model_path)
      : model_path_(std::move(model_path)) {}

  // The tensor's `size` bytes.
  absl::StatusOr<Buffer> Read(const wire::Tensor& source, size_t size);

  // The tensor's file, which lies in the model's folder: the one in its path,
  // or the one that links lead from there to.
  absl::StatusOr<File> Open(const wire::Tensor& source);

  bool HasOpened(const wire::Tensor& source) const;

 private:
  absl::Status CheckInside(const std::string& location,
                           const std::string& path) const;

  std::string model_path_;
  // By location. A model may have more files than a process may hold open, so
  // only the last stays so.
  std::map<std::string, FileFacts> opened_;
  std::string last_location_;
  File last_;
  // By location, offset and size.
  std::map<std::tuple<std::string, size_t, size_t>, Buffer> read_;
};

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_ONNX_EXTERNAL_DATA_H_
