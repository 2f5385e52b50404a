#include "device/cpu/operators/lines.h"
#include "device/cpu/operators/lowering.h"
#include "device/cpu/operators/matrices.h"
#include "ops/nn/transformer.h"

namespace nnrt::cpu {

namespace {

constexpr int64_t kRotaryCost = 8;

template <bool kInterleaved>
void Turn(const float* x, const float* cos, const float* sin, float* y,
          int64_t pairs) {
  // The compiler makes vectors only of loops whose length it knows, and whose
  // stores alias nothing.
  const auto turn = [=]<int kCount>(int64_t pair) {
    constexpr int64_t kStep = kInterleaved ? 2 : 1;
    const int64_t i = kStep * pair;
    const int64_t j = i + (kInterleaved ? 1 : pairs);
    float firsts[kCount];
    float seconds[kCount];
    for (int64_t n = 0; n < kCount; ++n) {
      const int64_t a = i + n * kStep;
      const int64_t b = j + n * kStep;
      firsts[n] = x[a] * cos[a] - x[b] * sin[a];
      seconds[n] = x[b] * cos[b] + x[a] * sin[b];
    }
    for (int64_t n = 0; n < kCount; ++n) y[i + n * kStep] = firsts[n];
    for (int64_t n = 0; n < kCount; ++n) y[j + n * kStep] = seconds[n];
  };
  constexpr int kAtOnce = 4;
  int64_t done = 0;
  for (; done + kAtOnce <= pairs; done += kAtOnce) {
    turn.template operator()<kAtOnce>(done);
  }
  for (; done < pairs; ++done) turn.template operator()<1>(done);
}

bool LowerRotary(Planner& planner, const OpView& op) {
  if (!IsFloat32(op.input(0))) return false;
  // Each row is a matrix, so that all other axes broadcast.
  const Shape& shape = op.output().shape;
  const Shape rows = shape.Slice(0, shape.rank() - 1);
  const int64_t width = shape.back();
  const auto as_rows = [&](Strided value) {
    if (value.shape.rank() == 0 || value.shape.back() != width) {
      value.strides =
          BroadcastStrides(value.shape, value.strides, shape.rank());
      value.shape = shape;
    }
    value = WithDenseRows(planner, value);
    value.shape.dims().insert(value.shape.dims().end() - 1, 1);
    value.strides.insert(value.strides.end() - 1, 0);
    return Matrices(value, rows);
  };
  const Matrices x = as_rows(planner.Read(op.node().inputs[0]));
  const Matrices cos = as_rows(planner.Read(op.node().inputs[1]));
  const Matrices sin = as_rows(planner.Read(op.node().inputs[2]));
  const Matrices y = as_rows(planner.WriteRows(op.node().outputs[0]));
  const auto turn =
      AttrsOf<RotaryAttrs>(op.node()).interleaved ? Turn<true> : Turn<false>;
  EmitLines(planner, "rotary", {.count = rows.NumElements(), .width = width},
            kRotaryCost, [=](const Frame& frame, int64_t row) {
              turn(x.Get(frame, row), cos.Get(frame, row), sin.Get(frame, row),
                   y.Get(frame, row), width / 2);
            });
  return true;
}

constexpr Lowering kLowerings[] = {{kOpRotary, LowerRotary}};

}  // namespace

Lowerings RotaryLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
