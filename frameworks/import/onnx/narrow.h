// ONNX's forms of weights in bfloat16, in 4 bits and in blocks.
#ifndef NNRT_FRAMEWORKS_IMPORT_ONNX_NARROW_H_
#define NNRT_FRAMEWORKS_IMPORT_ONNX_NARROW_H_

#include "frameworks/import/onnx/converter.h"

namespace nnrt::onnx {

// bfloat16 as FLOAT32, which the compiler may yet keep narrow, and 4-bit
// integers as 8-bit ones.
TensorId Widen(GraphWriter& graph, TensorId bytes, const Packed& packed);

// The result of a DequantizeLinear in blocks along `axis`, if it has a large
// constant matrix that can stay narrow. Otherwise kNoTensor.
TensorId DequantizeBlocks(NodeReader& node, int64_t axis, int64_t block);

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_IMPORT_ONNX_NARROW_H_
