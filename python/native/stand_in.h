// ONNX Runtime's SessionOptions does not tell what it overrides, so the package
// has ONNX Runtime apply it to a stand-in for the model.
#ifndef NNRT_PYTHON_NATIVE_STAND_IN_H_
#define NNRT_PYTHON_NATIVE_STAND_IN_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "python/native/interpreter.h"

namespace nnrt::python {

// An ONNX model whose inputs have the names and shapes of the original's, and
// whose outputs are its weights, each replaced by the bytes of a mark. Then
// the inputs' names and dimensions.
using StandIn =
    std::pair<nb::bytes,
              std::vector<std::pair<nb::bytes, std::vector<int64_t>>>>;

// `model` is as for Session. Gives nothing for a file of another kind.
std::optional<StandIn> MakeStandIn(const nb::bytes& model, bool is_path,
                                   const nb::bytes& mark);

}  // namespace nnrt::python

#endif  // NNRT_PYTHON_NATIVE_STAND_IN_H_
