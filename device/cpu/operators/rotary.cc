#include "device/cpu/operators/lines.h"
#include "device/cpu/operators/lowering.h"
#include "device/cpu/operators/matrices.h"
#include "ops/nn/transformer.h"

namespace nnrt::cpu {

namespace {

constexpr int64_t kRotaryCost = 8;

void TurnNeighbours(const float* x, const float* cos, const float* sin,
                    float* __restrict y, int64_t pairs) {
  for (int64_t i = 0; i < 2 * pairs; i += 2) {
    y[i] = x[i] * cos[i] - x[i + 1] * sin[i];
    y[i + 1] = x[i + 1] * cos[i + 1] + x[i] * sin[i + 1];
  }
}

void TurnHalves(const float* x, const float* cos, const float* sin,
                float* __restrict y, int64_t half) {
  for (int64_t i = 0; i < half; ++i) {
    y[i] = x[i] * cos[i] - x[half + i] * sin[i];
  }
  for (int64_t i = half; i < 2 * half; ++i) {
    y[i] = x[i] * cos[i] + x[i - half] * sin[i];
  }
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
      AttrsOf<RotaryAttrs>(op.node()).interleaved ? TurnNeighbours : TurnHalves;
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
