#include "ops/nn/resize.h"

#include <vector>

#include "device/cpu/operators/lowering.h"

namespace nnrt::cpu {

namespace {

// Blends two input rows, then the neighbouring pixels of the blend.
bool LowerBilinear(Planner& planner, const OpView& op) {
  if (!IsFloat32(op.input(0))) return false;
  const Shape& in = op.shape(0);
  const Shape out = op.output().shape;
  std::vector<Neighbours> rows;
  std::vector<Blend> columns;
  for (int64_t y = 0; y < out[1]; ++y) rows.emplace_back(op, 1, y);
  for (int64_t x = 0; x < out[2]; ++x) {
    const Neighbours column(op, 2, x);
    columns.push_back({column.low * in[3], column.high * in[3],
                       static_cast<float>(column.fraction)});
  }
  const Ref x = planner.ReadDense(op.node().inputs[0]);
  const Ref y = planner.Write(op.node().outputs[0]).ref;
  const int64_t line = in[2] * in[3];
  const ThreadScratch scratch = planner.ScratchPerThread(line);
  planner.Emit("resize", [=, kernels = &planner.kernels()](const Frame& frame) {
    frame.workers.ForRanges(
        out[0] * out[1], (line + out[2] * out[3]) * kMoveCost,
        [&](Range lines, int thread) {
          float* const blended = scratch.Get(frame, thread);
          for (int64_t i = lines.begin; i < lines.end; ++i) {
            const Neighbours& row = rows[i % out[1]];
            const Blend vertical = {row.low * line, row.high * line,
                                    static_cast<float>(row.fraction)};
            kernels->blend(frame.Get(x) + i / out[1] * in[1] * line, &vertical,
                           1, line, blended);
            kernels->blend(blended, columns.data(), out[2], out[3],
                           frame.Get(y) + i * out[2] * out[3]);
          }
        });
    return absl::OkStatus();
  });
  return true;
}

constexpr Lowering kLowerings[] = {{OH_NN_OPS_RESIZE_BILINEAR, LowerBilinear}};

}  // namespace

Lowerings ResizeLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
