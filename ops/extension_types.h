// Operators that ONNX needs and OpenHarmony lacks. Model files store these
// numbers, so they never change.
#ifndef NNRT_OPS_EXTENSION_TYPES_H_
#define NNRT_OPS_EXTENSION_TYPES_H_

#include "graph/graph.h"

namespace nnrt {

inline constexpr OpType kFirstExtensionOp = 1000;

enum ExtensionOp : OpType {
  kOpNonZero = kFirstExtensionOp,
  kOpIf = 1001,
  kOpSliceAxes = 1002,
  kOpExpand = 1003,
};

}  // namespace nnrt

#endif  // NNRT_OPS_EXTENSION_TYPES_H_
