// Layers with 8-bit weights and float operands. TFLite rounds such an input to
// 8 bits too, with a scale for each row or image, and so must we to agree.
#ifndef NNRT_FRAMEWORKS_IMPORT_TFLITE_HYBRID_H_
#define NNRT_FRAMEWORKS_IMPORT_TFLITE_HYBRID_H_

#include "frameworks/import/flat/node_reader.h"
#include "ops/nn/conv.h"

namespace nnrt::tflite {

// Input 0 is in floats, and input 1 is constant INT8 with zero points of 0,
// whose scales follow `axis` if there are several.
bool IsHybrid(flat::NodeReader& node, int axis);

// x [.., K] times input 1, which is [N, K] if `transposed`.
Term HybridProduct(flat::NodeReader& node, const Term& x, bool transposed,
                   bool asymmetric);

// Without the bias. `filters` are input 1's integers, as Conv2D takes them.
Term HybridConv(flat::NodeReader& node, const Term& filters,
                const ConvAttrs& attrs);

}  // namespace nnrt::tflite

#endif  // NNRT_FRAMEWORKS_IMPORT_TFLITE_HYBRID_H_
