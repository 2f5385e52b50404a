// The graphs that ONNX Runtime saves with channels in blocks of 8 or 16.
#ifndef NNRT_FRAMEWORKS_IMPORT_ONNX_NCHWC_H_
#define NNRT_FRAMEWORKS_IMPORT_ONNX_NCHWC_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "frameworks/import/onnx/library.h"

namespace nnrt::onnx {

// Prepares such a graph to be read as NCHW with padded channels: its blocked
// operators get the attribute "block", and the reshapes that only show the
// blocks go. `find` gives an initializer.
absl::Status UnblockChannels(
    wire::Graph& graph, absl::FunctionRef<TensorView(const std::string&)> find);

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_IMPORT_ONNX_NCHWC_H_
