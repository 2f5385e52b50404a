// Tensors whose bytes lie in files beside the model.
#ifndef NNRT_FRAMEWORKS_ONNX_EXTERNAL_DATA_H_
#define NNRT_FRAMEWORKS_ONNX_EXTERNAL_DATA_H_

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "frameworks/onnx/tensors.h"

namespace nnrt::onnx {

class ExternalData {
 public:
  // An empty folder stands for a model that is no file, and so has none.
  explicit ExternalData(std::string folder) : folder_(std::move(folder)) {}

  // The tensor's `size` bytes, in a mapping of their file.
  absl::StatusOr<Buffer> Read(const wire::Tensor& source, size_t size);

  // The whole of the tensor's file. Links are followed, but the location itself
  // must stay inside the folder.
  absl::StatusOr<Buffer> Map(const wire::Tensor& source);

  // Those mapped so far, in the order of their names.
  std::vector<Buffer> files() const;

 private:
  std::string folder_;
  std::map<std::string, Buffer> files_;
};

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_ONNX_EXTERNAL_DATA_H_
