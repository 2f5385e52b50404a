#include "device/cpu/operators/integer/stepped.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "device/cpu/weights/packed_matrix.h"

namespace nnrt::cpu {

namespace {

ByteMatrix BytesOf(int64_t depth, int64_t columns) {
  return {DataType::kInt8, depth, RoundUp(columns, kMaxPanel), 1, depth, {0}};
}

}  // namespace

SteppedMatrix::SteppedMatrix(int64_t depth, int64_t columns)
    : columns_(columns), words_(BytesOf(depth, columns), 1, Words::kQuads) {}

std::optional<SteppedMatrix::Steps> SteppedMatrix::FindSteps(
    const Source& weights, int64_t column) const {
  const auto at = [&](int64_t k) -> double {
    return weights
        .data[k * weights.depth_stride + column * weights.column_stride];
  };
  double low = 0;
  double high = 0;
  for (int64_t k = 0; k < words_.depth(); ++k) {
    if (!std::isfinite(at(k))) return std::nullopt;
    low = std::min(low, at(k));
    high = std::max(high, at(k));
  }
  const double largest = std::max(high, -low);
  if (largest == 0) return Steps{0, 0};
  // The fewest steps to the largest that make each weight whole, but for the
  // rounding of both to float32.
  double count = 1;
  for (int64_t k = 0; k < words_.depth(); ++k) {
    const double share = at(k) / largest;
    const double coarse = count;
    while (std::abs(share * count - std::rint(share * count)) >
           0x1p-22 * std::abs(share * count)) {
      count += coarse;
      if (count > 255) return std::nullopt;
    }
  }
  const double step = largest / count;
  const double least = std::rint(low / step);
  const double most = std::rint(high / step);
  if (most - least > 255 || !std::isnormal(static_cast<float>(step))) {
    return std::nullopt;
  }
  return Steps{static_cast<float>(step),
               static_cast<float>(std::clamp(0.0, -128 - least, 127 - most))};
}

bool SteppedMatrix::Suits(const Source& weights) const {
  // Smaller weights are near at hand anyway.
  constexpr int64_t kLeastSize = 1 << 15;
  const IntegerKernels& kernels = words_.kernels();
  if (kernels.lanes == 1 || kernels.product(Words::kQuads).stage == nullptr ||
      words_.depth() * columns_ < kLeastSize ||
      words_.depth() > kMaxIntegerDepth) {
    return false;
  }
  for (int64_t column = 0; column < columns_; ++column) {
    if (!FindSteps(weights, column)) return false;
  }
  return true;
}

absl::Status SteppedMatrix::Pack(const Source& weights, float* to) const {
  const int64_t depth = words_.depth();
  std::vector<int8_t> bytes(words_.columns() * depth);
  float* const scales = to + words_.Offset(1, 0);
  float* const zeros = scales + words_.columns();
  std::fill(scales, to + size(), 0.0F);
  for (int64_t column = 0; column < columns_; ++column) {
    const auto [step, zero] = *FindSteps(weights, column);
    scales[column] = step;
    zeros[column] = zero;
    for (int64_t k = 0; k < depth && step != 0; ++k) {
      const float weight =
          weights
              .data[k * weights.depth_stride + column * weights.column_stride];
      bytes[column * depth + k] =
          static_cast<int8_t>(std::rint(weight / step) + zero);
    }
  }
  return words_.packing().pack(bytes.data(), reinterpret_cast<std::byte*>(to));
}

void SteppedMatrix::Prepare(const float* x, float* row) const {
  const int64_t depth = words_.depth();
  const Bounds span = words_.kernels().span(x, depth);
  const float largest = std::max({span.high, -span.low, 1e-30F});
  words_.kernels().split_digits(x, depth, kLargestOfDigits / largest,
                                reinterpret_cast<uint8_t*>(row),
                                digit_stride() * kWordBytes);
  row[words_.words()] = largest / kLargestOfDigits;
  // This one hands on a NaN.
  row[words_.words() + 1] = static_cast<float>(BestKernels().sum(x, depth));
}

void SteppedMatrix::Multiply(const float* rows, int64_t count,
                             const float* packed, const float* bias,
                             Range columns, float* c, int64_t c_stride) const {
  constexpr int64_t kAtOnce = kIntegerTileRows / kDigits;
  constexpr int64_t kStrip = 4 * kMaxPanel;
  const ProductKernels& product = words_.kernels().product(Words::kQuads);
  const float* const scales = packed + words_.Offset(1, 0);
  alignas(kAlignment) int32_t sums[kIntegerTileRows * kStrip];
  const SumsOutput output = {.data = sums, .stride = kStrip};
  for (int64_t column = columns.begin; column < columns.end; column += kStrip) {
    const int64_t width = std::min(kStrip, columns.end - column);
    for (int64_t first = 0; first < count; first += kAtOnce) {
      const int64_t taken = std::min(kAtOnce, count - first);
      product.tile[taken * kDigits - 1][product.panel_vectors - 1](
          {.a = reinterpret_cast<const int32_t*>(rows + first * row_size()),
           .a_stride = digit_stride() * kWordBytes,
           .words = words_.words(),
           .b = reinterpret_cast<const int32_t*>(packed) +
                words_.Offset(0, column),
           .panels = CeilDiv(width, words_.panel()),
           .a_zero = 128 - product.origin,
           .output = &output,
           .column_end = kStrip});
      for (int64_t i = 0; i < taken; ++i) {
        const float* const notes =
            rows + (first + i) * row_size() + words_.words();
        words_.kernels().join_digits(
            {sums + i * kDigits * kStrip, kStrip, notes[0], notes[1],
             scales + words_.columns() + column, scales + column,
             bias != nullptr ? bias + column : nullptr},
            c + (first + i) * c_stride + column, width);
      }
    }
  }
}

}  // namespace nnrt::cpu
