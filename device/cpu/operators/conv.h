// What the three ways to convolve share.
#ifndef NNRT_DEVICE_CPU_OPERATORS_CONV_H_
#define NNRT_DEVICE_CPU_OPERATORS_CONV_H_

#include <functional>

#include "device/cpu/operators/gemm.h"
#include "ops/nn/conv.h"

namespace nnrt::cpu {

// Also the variant of the packed weights.
enum class ConvMethod : int32_t {
  kDirect,
  kDirectHalf,
  kDepthwise,
  kWinograd2,
  kWinograd4
};

// A convolution whose weights have been packed and whose epilogue is fused.
struct Convolution {
  TensorId input;
  int64_t batch;
  int64_t channels;
  int64_t filters;
  int64_t groups;
  Window window;
  ConvMethod method;
  // Of a direct convolution's packed weights.
  std::optional<Coding> coding;
  Ref weights;
  Epilogue epilogue;

  int64_t pixels() const { return batch * window.y.output * window.x.output; }
};

// `weights` is the shape [filters, height, width, channels / groups].
Packing DirectPacking(const Target& target, const Shape& weights,
                      int64_t groups, bool half);
Packing DepthwisePacking(const Shape& weights);
Packing WinogradPacking(const Target& target, const Shape& weights,
                        ConvMethod method);

// The fastest of kDirect and the two Winograd methods. The output may have
// dynamic dimensions, or no rank.
ConvMethod ChooseWinograd(const OpView& op);

// The distance between Winograd's points of this many 32-bit elements: an odd
// number of cache lines, so that they spread over the cache's sets.
inline int64_t PointStride(int64_t elements) {
  return RoundUp(elements, 2 * kMaxLanes) + kMaxLanes;
}

// A direct convolution as a product, per group, with a row for each pixel.
struct DirectProduct {
  Strided input;
  Gemm gemm;
};
DirectProduct ReadDirect(Planner& planner, const Convolution& conv);

void LowerDirect(Planner& planner, const Convolution& conv);
void LowerDepthwise(Planner& planner, const Convolution& conv);
// Both at once, a few lines at a time, so that what passes from the first to
// the second stays in the cache. The first has one group and no addend.
void LowerDirectAndDepthwise(Planner& planner, const Convolution& first,
                             const Convolution& second);
// A depthwise convolution whose input is made a few lines at a time.
struct LineSource {
  const char* kernel;
  // Writes those lines of an image, densely.
  std::function<void(const Frame&, int64_t image, Range lines, float* to,
                     float* scratch)>
      fill;
  int64_t line_cost = 0;
  int64_t scratch_floats = 0;
};
// `scales` are as in DepthwiseRow.
void EmitDepthwise(Planner& planner, const Convolution& conv, LineSource source,
                   Ref scales = {});
void LowerWinograd(Planner& planner, const Convolution& conv);

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_CONV_H_
