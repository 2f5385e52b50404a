// Calls of PyTorch's functions, as small ONNX models.
#ifndef NNRT_TOOLS_NNRT_CHECK_TORCH_FUNCTIONS_H_
#define NNRT_TOOLS_NNRT_CHECK_TORCH_FUNCTIONS_H_

#include <optional>
#include <string>
#include <vector>

#include "tools/nnrt/check/onnx_wire.h"
#include "tools/nnrt/io/jsonc.h"

namespace nnrt::cli {

// None, a tensor, or one value or a list of them.
struct TorchArgument {
  // A parameter's name makes it a keyword argument.
  std::string name;
  std::optional<Tensor> tensor;
  std::vector<JsonNode> values;
};

struct TorchCall {
  OnnxModel model;
  // A value for each of the model's inputs.
  std::vector<Tensor> inputs;
  // Set if the result is known outright: it has the first input's shape, and
  // every element is this scalar.
  std::optional<Tensor> fill;
  // Whether the result's elements are sums.
  bool sums = false;
};

// Fails with kUnimplemented for a function such as "torch.fft.fft".
absl::Status CheckTorchFunction(absl::string_view name);

// Types are promoted as PyTorch does it.
absl::StatusOr<TorchCall> TranslateTorchCall(
    absl::string_view name, const std::vector<TorchArgument>& arguments);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_CHECK_TORCH_FUNCTIONS_H_
