// The extension operators among the layers. Model files store these numbers, so
// they never change.
#ifndef NNRT_OPS_NN_LAYER_TYPES_H_
#define NNRT_OPS_NN_LAYER_TYPES_H_

#include "graph/graph.h"

namespace nnrt {

enum LayerExtensionOp : OpType {
  kOpResize = 1060,
  kOpGridSample = 1061,
  kOpRoiAlign = 1062,
  kOpRecurrence = 1063,
  kOpLinearAttention = 1064,
  kOpPoolND = 1065,
  kOpCol2Im = 1066,
  kOpNonMaxSuppression = 1067,
  kOpFourier = 1068,
  kOpDeterminant = 1069,
};

}  // namespace nnrt

#endif  // NNRT_OPS_NN_LAYER_TYPES_H_
