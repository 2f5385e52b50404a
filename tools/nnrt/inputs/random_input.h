#ifndef NNRT_TOOLS_NNRT_INPUTS_RANDOM_INPUT_H_
#define NNRT_TOOLS_NNRT_INPUTS_RANDOM_INPUT_H_

#include <vector>

#include "graph/tensor.h"
#include "tools/nnrt/options.h"

namespace nnrt::cli {

// The input's shape, with its dynamic dimensions chosen.
absl::StatusOr<Shape> AssumeShape(const Tensor& input,
                                  const RandomOptions& options);

// A value for each input, the same for one seed on every machine.
absl::StatusOr<std::vector<Tensor>> RandomInputs(
    const std::vector<Tensor>& inputs, const RandomOptions& options);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_INPUTS_RANDOM_INPUT_H_
