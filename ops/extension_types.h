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
  kOpRealFunction = 1010,
  kOpBitwise = 1011,
  kOpBitCast = 1012,
  kOpProgression = 1013,
  kOpCumulate = 1014,
  kOpGatherElements = 1015,
  kOpScatterElements = 1016,
  kOpScatterSlices = 1017,
  kOpSqueezeAxes = 1018,
  kOpUnsqueezeAxes = 1019,
  kOpPadAxes = 1020,
  kOpLoop = 1021,
  kOpUnique = 1022,
  kOpRandom = 1023,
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
  kOpAttention = 1070,
  kOpRmsNorm = 1071,
  kOpRotary = 1072,
  kOpAppend = 1073,
  kOpCacheAttention = 1074,
  kOpQuantizeLinear = 1110,
  kOpDequantizeLinear = 1111,
  kOpDynamicQuantizeLinear = 1112,
  kOpReinterpret = 1113,
  kOpMatMulInteger = 1114,
  kOpConvInteger = 1115,
  kOpBlockMatMul = 1116,
  kOpBlockGather = 1117,
};

}  // namespace nnrt

#endif  // NNRT_OPS_EXTENSION_TYPES_H_
