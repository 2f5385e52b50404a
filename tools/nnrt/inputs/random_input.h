#ifndef NNRT_TOOLS_NNRT_INPUTS_RANDOM_INPUT_H_
#define NNRT_TOOLS_NNRT_INPUTS_RANDOM_INPUT_H_

#include <random>
#include <vector>

#include "graph/graph.h"
#include "graph/tensor.h"
#include "tools/nnrt/options.h"

namespace nnrt::cli {

// Uniform in [0, 1). The standard distributions differ between libraries.
inline double DrawUnit(std::mt19937& generator) {
  return static_cast<double>(generator()) * 0x1p-32;
}

// A value for each input, the same for one seed on every machine. Their
// shapes are static.
absl::StatusOr<std::vector<Tensor>> RandomInputs(
    const std::vector<Tensor>& inputs, const RandomOptions& options);
// In the shapes that Extents guesses.
absl::StatusOr<std::vector<Tensor>> RandomInputs(const Graph& graph,
                                                 const RandomOptions& options);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_INPUTS_RANDOM_INPUT_H_
