// A transposed convolution with strides (sy, sx) is sy * sx plain ones, each
// with its own taps, whose outputs interleave. None multiplies an inserted
// zero.
#ifndef NNRT_DEVICE_CPU_OPERATORS_PHASES_H_
#define NNRT_DEVICE_CPU_OPERATORS_PHASES_H_

#include <vector>

#include "graph/buffer.h"
#include "ops/nn/conv.h"

namespace nnrt::cpu {

// Output o belongs to phase (o + before) % stride, and is the sum over j of
// input (o + before) / stride - j times tap phase + j * stride.
struct AxisPhases {
  int64_t kernel;
  int64_t stride;

  int64_t Taps(int64_t phase) const { return CeilDiv(kernel - phase, stride); }
};

// Of a node that SplitsIntoPhases. They are numbered line by line.
struct Phases {
  explicit Phases(const OpView& op)
      : filters(op.shape(1)[0]), channels(op.shape(1)[3]) {
    const auto& strides = AttrsOf<ConvAttrs>(op.node()).strides;
    y = {op.shape(1)[1], strides.empty() ? 1 : strides[0]};
    x = {op.shape(1)[2], strides.empty() ? 1 : strides[1]};
  }

  int64_t count() const { return y.stride * x.stride; }
  int64_t Depth(int64_t phase) const {
    return y.Taps(phase / x.stride) * x.Taps(phase % x.stride) * channels;
  }

  // Calls visit(j along y, j along x) for a phase's taps, in the order packed:
  // backwards, so that the inputs they meet run forwards.
  template <typename Visit>
  void ForEachTap(int64_t phase, const Visit& visit) const {
    for (int64_t jy = y.Taps(phase / x.stride); jy-- > 0;) {
      for (int64_t jx = x.Taps(phase % x.stride); jx-- > 0;) visit(jy, jx);
    }
  }

  // The weights of a phase's plain convolution.
  template <typename T>
  std::vector<T> Filters(int64_t phase, const T* weights) const {
    std::vector<T> taps;
    for (int64_t filter = 0; filter < filters; ++filter) {
      ForEachTap(phase, [&](int64_t jy, int64_t jx) {
        const int64_t row =
            filter * y.kernel + phase / x.stride + jy * y.stride;
        const T* tap =
            weights +
            (row * x.kernel + phase % x.stride + jx * x.stride) * channels;
        taps.insert(taps.end(), tap, tap + channels);
      });
    }
    return taps;
  }

  AxisPhases y;
  AxisPhases x;
  int64_t filters;
  // Of a group.
  int64_t channels;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_PHASES_H_
