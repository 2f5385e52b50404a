// The loops around the register tile of integer matrix products. Each thread
// stages a block of rows of A as words, and runs it past the weights.
#ifndef NNRT_DEVICE_CPU_OPERATORS_INTEGER_PRODUCT_H_
#define NNRT_DEVICE_CPU_OPERATORS_INTEGER_PRODUCT_H_

#include "device/cpu/operators/epilogue.h"
#include "device/cpu/weights/packed_words.h"
#include "ops/nn/window.h"

namespace nnrt::cpu {

struct IntegerOperands {
  const uint8_t* a;
  ByteCode code;
  const int32_t* b;
  SumsOutput output;
  // For floats.
  Activation activation;
  // Or null. The byte that is a real 0 in each row of a matrix, in place of the
  // code's. The weights then have no zero points.
  const uint8_t* row_zeros = nullptr;
};

// The rows of A are the windows of a stack of dense NHWC images.
class IntegerProduct {
 public:
  IntegerProduct(Planner& planner, PackedWords b, const Window& window,
                 int64_t rows, int64_t channels);
  // A is a dense matrix.
  IntegerProduct(Planner& planner, const PackedWords& b, int64_t rows);

  // Whether the tiles may read windows in a padded patch of the image, which
  // pays where few filters would share the cost of staging each window.
  static bool MayReadWindows(const PackedWords& b, int64_t dilation);

  void Run(const Frame& frame, const IntegerOperands& operands) const;

 private:
  bool ReadsInPlace(const IntegerOperands& operands) const;
  int32_t StagedZero(ByteCode code) const;
  void Stage(const IntegerOperands& operands, int64_t group, Range rows,
             std::byte* to) const;
  void PlanPatches(Planner& planner);
  // For these outputs of an image.
  void StagePatch(const IntegerOperands& operands, int64_t image, Range lines,
                  Range pixels, std::byte* to) const;
  void RunPatches(const Frame& frame, const IntegerOperands& operands) const;
  // Where many taps lie in the padding, the others are read in place.
  bool PlanInside(Planner& planner);
  int32_t* TapSums(const Frame& frame, int64_t tap) const;
  void SumTaps(const Frame& frame, const IntegerOperands& operands) const;
  void MultiplyInside(const Frame& frame, const IntegerOperands& operands,
                      const uint8_t* images, Range rows, Range columns) const;
  void RunInside(const Frame& frame, const IntegerOperands& operands) const;
  IntegerTile TileFor(const IntegerOperands& operands, const int32_t* a) const;
  // In a patch, `rows` are those of the first of `lines`.
  void Multiply(const IntegerOperands& operands, int64_t group, Range rows,
                Range columns, IntegerTile tile, int64_t lines = 1) const;

  PackedWords b_;
  const ProductKernels* kernels_;
  Window window_;
  int64_t rows_;
  int64_t channels_;
  // The outputs of a patch, or 0 if each window is staged; and the bytes of one
  // of its lines.
  int64_t patch_lines_ = 0;
  int64_t patch_pixels_ = 0;
  int64_t patch_stride_ = 0;
  // Between staged rows, in words.
  int64_t a_stride_;
  int64_t block_rows_;
  int64_t block_columns_;
  ThreadScratch scratch_;
  // Of the weights, by tap and column. Null unless padding is left out.
  Ref tap_sums_;
  // For that, the input as the tile reads it, if its bytes are of another kind.
  Ref staged_;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_INTEGER_PRODUCT_H_
