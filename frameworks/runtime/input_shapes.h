#ifndef NNRT_FRAMEWORKS_RUNTIME_INPUT_SHAPES_H_
#define NNRT_FRAMEWORKS_RUNTIME_INPUT_SHAPES_H_

#include "device/hal/device.h"
#include "graph/graph.h"

namespace nnrt {

// The extension config whose value PinInputShapes reads.
inline constexpr char kInputShapesConfig[] = "input_shapes";

// Fixes dynamic dimensions of the graph's inputs. `text` is a list such as
// "ids:1x128,mask:1x?"; an input goes by its name or its position.
absl::Status PinInputShapes(absl::string_view text, Graph& graph);
// The same, if the options have that config.
absl::Status PinInputShapes(const CompileOptions& options, Graph& graph);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_INPUT_SHAPES_H_
