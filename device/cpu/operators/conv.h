// What the ways to convolve share.
#ifndef NNRT_DEVICE_CPU_OPERATORS_CONV_H_
#define NNRT_DEVICE_CPU_OPERATORS_CONV_H_

#include <functional>
#include <vector>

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
// What that gives each group.
PackedMatrix DirectMatrix(const Kernels& kernels, const Convolution& conv);
Packing DepthwisePacking(const Shape& weights);
Packing WinogradPacking(const Target& target, const Shape& weights,
                        ConvMethod method);

// The fastest of kDirect and the two Winograd methods. The output may have
// dynamic dimensions, or no rank.
ConvMethod ChooseWinograd(const OpView& op);

// Winograd's, for each point and channel, in multiply-adds.
inline constexpr int64_t kTransformCost = 12;

// The distance between Winograd's points of this many 32-bit elements: an odd
// number of cache lines, so that they spread over the cache's sets.
inline int64_t PointStride(int64_t elements) {
  return RoundUp(elements, 2 * kMaxLanes) + kMaxLanes;
}

// Whether so many taps meet the padding, as with a large dilation, that it pays
// to multiply the others one by one.
bool SkipsPadding(const Target& target, const Convolution& conv);
void LowerDirect(Planner& planner, const Convolution& conv);
// 1 x 1 ones, of which each reads the result of the one before.
void LowerPointwise(Planner& planner, std::vector<Convolution> convs);
// A 1 x 1 one, on its input times `gates`: a factor for each image and channel.
void LowerGated(Planner& planner, const Convolution& conv, Ref gates);

// Whether each channel has a few filters of its own, so that the node is a
// depthwise one once the channel is repeated for them.
bool HasFewFiltersPerChannel(const OpView& op, int64_t lanes);

// The input of a depthwise convolution, made a few lines at a time, so that
// they stay in the cache.
struct LineSource {
  const char* kernel = "depthwise conv";
  // Writes those lines of an image, densely. Without it they are read in place.
  std::function<void(const Frame&, int64_t image, Range lines, float* to,
                     float* scratch)>
      fill;
  int64_t line_cost = 0;
  int64_t scratch_floats = 0;
  // As in DepthwiseRows.
  Ref scales;
};
// `conv` has one group and no addend, and skips no padding.
LineSource DirectSource(Planner& planner, const Convolution& conv);
// `after` is as for LowerPointwise, and may be empty.
void LowerDepthwise(Planner& planner, Convolution conv, LineSource source,
                    std::vector<Convolution> after = {});
void LowerWinograd(Planner& planner, const Convolution& conv);
// For a direct one. False, with nothing done, unless this way is faster.
bool LowerWinogradLines(Planner& planner, Convolution conv);

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_CONV_H_
