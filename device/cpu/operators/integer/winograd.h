// Winograd convolution of bytes, with the very sums of a direct convolution.
//
// Scaled to whole numbers, the transformed inputs and weights fit 16 bits, and
// the outputs come out 4 or 576 times too large, modulo 2^32. An odd factor has
// an inverse there, so a sum is exact if it leaves room for the even factor.
// The weights alone decide that.
#ifndef NNRT_DEVICE_CPU_OPERATORS_INTEGER_WINOGRAD_H_
#define NNRT_DEVICE_CPU_OPERATORS_INTEGER_WINOGRAD_H_

#include <cstdint>
#include <utility>

#include "device/cpu/operators/integer/product.h"
#include "device/cpu/operators/tiles.h"

namespace nnrt::cpu {

// Weights as pairs: by panel of filters, then by point, then by word.
class WinogradWords {
 public:
  // The side of the output tiles that suits the node, or 0 for none.
  static int ChooseSide(const OpView& op, const ByteMatrix& weights);
  // That of a packing's variant.
  static int SideOf(int32_t variant);

  WinogradWords(ByteMatrix weights, int side)
      : weights_(std::move(weights)), side_(side) {}

  const IntegerKernels& kernels() const { return *kernels_; }
  int side() const { return side_; }
  int64_t points() const { return int64_t{side_ + 2} * (side_ + 2); }
  int64_t channels() const { return weights_.depth / kTaps; }
  int64_t filters() const { return weights_.columns; }
  int64_t words() const { return CeilDiv(channels(), 2); }
  int64_t panel() const {
    return int64_t{kernels_->lanes} *
           kernels_->product(Words::kPairs).panel_vectors;
  }
  int64_t panels() const { return CeilDiv(filters(), panel()); }
  // In words.
  int64_t Offset(int64_t panel_index, int64_t point) const {
    return (panel_index * points() + point) * words() * panel();
  }

  Packing packing() const;

 private:
  static constexpr int64_t kTaps = 9;

  void PackFilter(const void* from, int64_t filter, int32_t* packed) const;

  const IntegerKernels* kernels_ = &BestIntegerKernels();
  ByteMatrix weights_;
  int side_;
};

class IntegerWinograd {
 public:
  IntegerWinograd(Planner& planner, WinogradWords b, const Window& window,
                  int64_t batch);

  void Run(const Frame& frame, const IntegerOperands& operands) const;

 private:
  void TransformInputs(const IntegerOperands& operands, const uint8_t* padding,
                       Range tiles, int32_t* a) const;
  void Multiply(const int32_t* a, int64_t rows, const int32_t* b,
                int32_t* sums) const;
  void TransformOutputs(const int32_t* sums, Range tiles, int64_t panel,
                        const SumsOutput& output) const;

  WinogradWords b_;
  const IntegerWinogradKernels* transforms_;
  Window window_;
  SquareTiles tiles_;
  int64_t blocks_;
  // Between the points of the transformed inputs, in words.
  int64_t point_stride_;
  Ref padding_;
  ThreadScratch inputs_;
  ThreadScratch sums_;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_INTEGER_WINOGRAD_H_
