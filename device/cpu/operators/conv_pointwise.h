// 1 x 1 convolutions that follow each other, done a few pixels at a time, so
// that what passes between them stays in the cache.
#ifndef NNRT_DEVICE_CPU_OPERATORS_CONV_POINTWISE_H_
#define NNRT_DEVICE_CPU_OPERATORS_CONV_POINTWISE_H_

#include <vector>

#include "device/cpu/operators/conv.h"

namespace nnrt::cpu {

class PointwiseChain {
 public:
  // It writes the last one's output. There is at least one.
  PointwiseChain(Planner& planner, std::vector<Convolution> convs);

  // How many pixels to give Run at once. Its scratch has room for `pixels`.
  int64_t best_pixels() const { return best_pixels_; }
  int64_t ScratchFloats(int64_t pixels) const;
  int64_t pixel_cost() const;

  // `x` holds those pixels, densely.
  void Run(const Frame& frame, const float* x, Range pixels,
           float* scratch) const;

 private:
  std::vector<Convolution> convs_;
  std::vector<Gemm> gemms_;
  // Of the results in between.
  int64_t widest_ = 0;
  int64_t best_pixels_;
  OutputRows output_;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_CONV_POINTWISE_H_
