// Weighted sums of rows, which interpolation and recurrent layers spend their
// time in.
#ifndef NNRT_DEVICE_REFERENCE_BLEND_H_
#define NNRT_DEVICE_REFERENCE_BLEND_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace nnrt::reference {

namespace blend_internal {

// A fixed width lets the compiler keep the sums in vector registers.
template <int kWidth, typename T, typename RowAt>
int64_t BlendBlocks(int64_t count, const T* weights, const RowAt& row_at,
                    int64_t at, int64_t width, T* to) {
  for (; at + kWidth <= width; at += kWidth) {
    T sums[kWidth] = {};
    for (int64_t i = 0; i < count; ++i) {
      const T* row = row_at(i) + at;
      const T weight = weights[i];
#pragma GCC unroll 16
      for (int k = 0; k < kWidth; ++k) sums[k] += weight * row[k];
    }
    std::copy_n(sums, kWidth, to + at);
  }
  return at;
}

}  // namespace blend_internal

// to[k] = the sum over i < count of weights[i] * row_at(i)[k], for k < width.
template <typename T, typename RowAt>
void Blend(int64_t count, const T* weights, const RowAt& row_at, int64_t width,
           T* to) {
  const int64_t done =
      blend_internal::BlendBlocks<16>(count, weights, row_at, 0, width, to);
  blend_internal::BlendBlocks<1>(count, weights, row_at, done, width, to);
}

inline double LinearWeight(double distance) {
  return std::max(1 - std::abs(distance), 0.0);
}

// Keys' cubic convolution, with the slope `a` at a distance of 1.
inline double CubicWeight(double distance, double a) {
  const double d = std::abs(distance);
  if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
}

}  // namespace nnrt::reference

#endif  // NNRT_DEVICE_REFERENCE_BLEND_H_
