// Depthwise convolution of bytes, with at least a vector of channels.
#ifndef NNRT_DEVICE_CPU_OPERATORS_INTEGER_DEPTHWISE_H_
#define NNRT_DEVICE_CPU_OPERATORS_INTEGER_DEPTHWISE_H_

#include <cstdint>

#include "device/cpu/operators/integer/product.h"

namespace nnrt::cpu {

class IntegerDepthwise {
 public:
  // As IntegerDepthwiseRows has the weights.
  static Packing PackingOf(const ByteMatrix& weights);

  IntegerDepthwise(Planner& planner, const Window& window, int64_t batch,
                   int64_t channels);

  void Run(const Frame& frame, const IntegerOperands& operands) const;

 private:
  // `pairs` counts pairs of output rows through all images. `inputs` has room
  // for the addresses of one pair's input rows.
  void Convolve(const IntegerOperands& operands, const uint8_t* padding,
                Range pairs, Range pixels, const uint8_t** inputs) const;

  const IntegerKernels* kernels_ = &BestIntegerKernels();
  Window window_;
  int64_t batch_;
  int64_t channels_;
  int64_t pairs_per_image_;
  // One input row of zero points.
  Ref padding_;
  ThreadScratch inputs_;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_INTEGER_DEPTHWISE_H_
