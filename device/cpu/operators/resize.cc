#include "ops/nn/resize_bilinear.h"

#include <vector>

#include "device/cpu/operators/integer/lowering.h"
#include "device/cpu/operators/lowering.h"
#include "device/cpu/operators/pick.h"
#include "device/reference/loops.h"
#include "device/reference/resize_mapping.h"

namespace nnrt::cpu {

namespace {

// Whether all that reads the image is a transpose to NCHW.
bool GoesToPlanes(Planner& planner, TensorId image) {
  const Node* reader = planner.stage().SoleReader(image);
  if (reader == nullptr || reader->type() != OH_NN_OPS_TRANSPOSE) return false;
  const TensorView& order = planner.stage().View(reader->inputs[1]);
  return order.data != nullptr && order.Ints() == Dims{0, 3, 1, 2};
}

// Blends two input rows, then the neighbouring pixels of the blend.
bool LowerBilinear(Planner& planner, const OpView& op) {
  const std::optional<ByteEnds> ends = ByteEnds::Of(op);
  if (!ends && !IsFloat32(op.input(0))) return false;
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
  const bool is_planar = !ends && GoesToPlanes(planner, op.node().outputs[0]);
  Strided y = planner.Write(op.node().outputs[0]);
  if (is_planar) {
    y.strides = {y.strides[0], out[2], 1, out[1] * out[2]};
    planner.Alias(op.node().outputs[0], y);
  }
  const int64_t line = in[2] * in[3];
  if (ends) {
    const int64_t width = out[2] * out[3];
    const ThreadScratch scratch = planner.ScratchPerThread(3 * line + width);
    planner.Emit("integer resize", [=, kernels = &planner.kernels()](
                                       const Frame& frame) {
      frame.workers.ForRanges(
          out[0] * out[1], (line + width) * kMoveCost,
          [&](Range lines, int thread) {
            float* const pair = scratch.Get(frame, thread);
            float* const blended = pair + 2 * line;
            for (int64_t i = lines.begin; i < lines.end; ++i) {
              const Neighbours& row = rows[i % out[1]];
              const uint8_t* image =
                  frame.Get<uint8_t>(x) + i / out[1] * in[1] * line;
              ends->Load(image + row.low * line, line, pair);
              ends->Load(image + row.high * line, line, pair + line);
              const Blend vertical = {0, line,
                                      static_cast<float>(row.fraction)};
              kernels->blend(pair, &vertical, 1, line, blended);
              kernels->blend(blended, columns.data(), out[2], out[3],
                             blended + line);
              ends->Store(blended + line, width,
                          frame.Get<uint8_t>(y.ref) + i * width);
            }
          });
      return absl::OkStatus();
    });
    return true;
  }
  const ThreadScratch scratch =
      planner.ScratchPerThread(line + (is_planar ? out[2] * out[3] : 0));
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
            float* const to = frame.Get(
                y.At(i / out[1] * y.strides[0] + i % out[1] * y.strides[1]));
            kernels->blend(blended, columns.data(), out[2], out[3],
                           is_planar ? blended + line : to);
            if (!is_planar) continue;
            kernels->transpose(blended + line, out[3], out[2], out[3], to,
                               y.strides[3]);
          }
        });
    return absl::OkStatus();
  });
  return true;
}

// One axis of a Resize from x, which has this shape, to y.
void EmitPass(Planner& planner, const reference::ResizeMapping& mapping,
              const Strided& x, Ref y) {
  const reference::AroundAxis split(x.shape, mapping.axis().axis);
  const int64_t outputs = mapping.axis().output;
  const int64_t taps = mapping.taps();
  // These are made in each run, so that a plan stays small.
  const Ref sources = planner.Scratch(outputs * taps * sizeof(int64_t));
  const Ref weights = planner.Scratch(outputs * taps * sizeof(float));
  planner.Emit("resize", [=](const Frame& frame) {
    constexpr int64_t kTapCost = 200;
    frame.workers.ForRanges(
        outputs, taps * kTapCost, [&](Range range, int /*thread*/) {
          for (int64_t out = range.begin; out < range.end; ++out) {
            int64_t* const rows = frame.Get<int64_t>(sources) + out * taps;
            if (taps == 1) {
              *rows = mapping.Nearest(out);
            } else {
              mapping.Weigh(out, rows, frame.Get(weights) + out * taps);
            }
          }
        });
    return absl::OkStatus();
  });
  if (taps == 1) {
    return planner.Emit(
        "resize",
        PickTask{x.ref, sources, y, split.outer, split.extent, outputs,
                 split.inner * static_cast<int64_t>(SizeOf(x.type))});
  }
  planner.Emit(
      "resize", [=, x = x.ref, width = split.inner,
                 kernel = planner.kernels().weigh](const Frame& frame) {
        ForRowsOfBlocks(
            frame.workers, split.outer, outputs, width * taps * kMoveCost,
            [&](int64_t block, Range rows, int /*thread*/) {
              kernel(frame.Get(x) + block * split.extent * width,
                     {frame.Get<int64_t>(sources) + rows.begin * taps,
                      frame.Get(weights) + rows.begin * taps, taps},
                     rows.size(), width,
                     frame.Get(y) + (block * outputs + rows.begin) * width);
            });
        return absl::OkStatus();
      });
}

bool LowerResize(Planner& planner, const OpView& op) {
  const auto& attrs = AttrsOf<ResizeAttrs>(op.node());
  const TensorView& input = op.input(ResizeBuilder::kX);
  if (op.input(ResizeBuilder::kTarget).data == nullptr ||
      attrs.coordinates == ResizeCoordinates::kCrop ||
      !(attrs.mode == Interpolation::kNearest ? KeepsMeaning(input, op.output())
                                              : IsFloat32(input))) {
    return false;
  }
  const absl::StatusOr<reference::ResizePasses> passes =
      reference::PlanResize(op);
  if (!passes.ok()) return false;
  Strided x = Strided::Dense(planner.ReadDense(op.node().inputs[0]), input.type,
                             input.shape);
  for (const reference::ResizeMapping& mapping : *passes) {
    Shape shape = x.shape;
    shape[mapping.axis().axis] = mapping.axis().output;
    const Ref y = planner.Scratch(shape.NumElements() * SizeOf(x.type));
    EmitPass(planner, mapping, x, y);
    x = Strided::Dense(y, x.type, shape);
  }
  planner.Alias(op.node().outputs[0], x);
  return true;
}

constexpr Lowering kLowerings[] = {{OH_NN_OPS_RESIZE_BILINEAR, LowerBilinear},
                                   {kOpResize, LowerResize}};

}  // namespace

Lowerings ResizeLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
