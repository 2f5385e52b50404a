// What the convolutions and products of quantised tensors share with those of
// plain bytes.
#ifndef NNRT_DEVICE_CPU_OPERATORS_INTEGER_LAYER_H_
#define NNRT_DEVICE_CPU_OPERATORS_INTEGER_LAYER_H_

#include <vector>

#include "device/cpu/operators/integer/product.h"

namespace nnrt::cpu {

bool IsConv(const OpView& op);
int64_t GroupsOf(const OpView& op);
// Until inference has seen the channels, the groups may not fit the weights.
bool KnowsGroups(const OpView& op);

// The first axis has the columns, or else the depth.
ByteMatrix MatrixOf(const TensorView& weights, bool columns_first,
                    std::vector<int32_t> zero_points);
bool HasSafeDepth(const ByteMatrix& weights);

// How many neighbouring outputs of a convolution with few filters should share
// a row of the product. The output's width must be known, and a multiple of it.
int64_t ChoosePixels(const OpView& op, const ByteMatrix& weights);

PackedWords WordsOf(const OpView& op, const ByteMatrix& weights, Words form,
                    int64_t pixels = 1);
Packing ProductPacking(const OpView& op, const ByteMatrix& weights,
                       int64_t pixels = 1);
Packing WithDetails(Packing packing, const OpView& op,
                    const ByteMatrix& weights);
// The form that the weights were packed in, or will be at each run.
Words FormOf(const Planner& planner, const OpView& op,
             const ByteMatrix& weights);

// The same for the pixels.
int64_t PixelsOf(const Planner& planner, const OpView& op);

IntegerProduct MakeProduct(Planner& planner, const OpView& op,
                           const PackedWords& b);
const char* KernelName(const OpView& op);

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_INTEGER_LAYER_H_
