// Pools, and reductions, most of which are pools over whole axes.
#include "ops/nn/pool.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "device/cpu/operators/gemm.h"
#include "device/cpu/operators/lines.h"
#include "device/cpu/operators/lowering.h"
#include "device/reference/loops.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/series.h"

namespace nnrt::cpu {

namespace {

constexpr int64_t kCellCost = 4;

// y [outer, inner] = clamp(scale * the sum of x [outer, rows, columns, inner]),
// or the largest element.
struct AxesJob {
  int64_t outer = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t inner = 1;
  float scale = 1;
  Bounds bounds;
  bool is_max = false;
};

// A kernel's call would cost more than such a line does.
void SumShortLines(const AxesJob job, const float* x, Range lines, float* y) {
  const int64_t width = job.rows * job.columns;
  for (int64_t i = lines.begin; i < lines.end; ++i) {
    const double sum = std::accumulate(x + i * width, x + (i + 1) * width, 0.0);
    y[i] = std::clamp(static_cast<float>(sum * job.scale), job.bounds.low,
                      job.bounds.high);
  }
}

void EmitJob(Planner& planner, Ref x, Ref y, const AxesJob& job) {
  const int64_t cells = job.rows * job.columns;
  planner.Emit("reduce", [=, loop = MatrixLoop({job.outer, job.inner}),
                          kernels = &planner.kernels()](const Frame& frame) {
    loop.Run(
        frame.workers, cells * kCellCost, [&](const MatrixLoop::Piece& piece) {
          if (job.inner == 1 && cells < 8 && !job.is_max) {
            return SumShortLines(job, frame.Get(x), piece.rows, frame.Get(y));
          }
          for (int64_t row = piece.rows.begin; row < piece.rows.end; ++row) {
            const float* in =
                frame.Get(x) + row * cells * job.inner + piece.columns.begin;
            float* out = frame.Get(y) + row * job.inner + piece.columns.begin;
            const PoolWindowCells window = {
                in,          job.rows,  job.columns * job.inner,
                job.columns, job.inner, piece.columns.size()};
            if (job.inner == 1) {
              const double result = job.is_max
                                        ? kernels->max(in, cells)
                                        : kernels->sum(in, cells) * job.scale;
              *out = std::clamp(static_cast<float>(result), job.bounds.low,
                                job.bounds.high);
            } else if (job.is_max) {
              kernels->max_pool(window, out, job.bounds);
            } else {
              kernels->sum_pool(window, job.scale, out, job.bounds);
            }
          }
        });
    return absl::OkStatus();
  });
}

void EmitReduction(Planner& planner, const Node& node, AxesJob job) {
  Ref x = planner.ReadDense(node.inputs[0]);
  // An image's lines are in the caches of the threads that made them, so those
  // reduce them first. The kernel's sums are the same either way.
  const int64_t threads = planner.target().threads.count;
  if (job.outer < threads && job.inner > 1 && job.rows >= threads &&
      job.columns >= 8 &&
      job.rows * job.columns >= kLeastRowsPerThread * threads) {
    const Ref lines =
        planner.Scratch(job.outer * job.rows * job.inner * sizeof(float));
    EmitJob(planner, std::exchange(x, lines), lines,
            {.outer = job.outer * job.rows,
             .columns = std::exchange(job.columns, 1),
             .inner = job.inner,
             .is_max = job.is_max});
  }
  EmitJob(planner, x, planner.Write(node.outputs[0]).ref, job);
}

// Takes the sums and maxima over axes that are neighbours, but for axes of
// extent 1, and reads them in place.
bool LowerAsPool(Planner& planner, const OpView& op, uint32_t reduced) {
  if (op.node().type() == OH_NN_OPS_REDUCE_MIN ||
      op.node().type() == OH_NN_OPS_REDUCE_L2) {
    return false;
  }
  AxesJob job = {.scale = AttrsOf<ReduceAttrs>(op.node()).Factor(),
                 .is_max = op.node().type() == OH_NN_OPS_REDUCE_MAX};
  if (job.is_max && job.scale != 1) return false;
  for (int axis = 0; axis < op.shape(0).rank(); ++axis) {
    const int64_t extent = op.shape(0)[axis];
    if (extent == 1) continue;
    if (!HasAxis(reduced, axis)) {
      (job.columns == 1 ? job.outer : job.inner) *= extent;
    } else if (job.inner == 1) {
      job.rows *= std::exchange(job.columns, extent);
    } else {
      return false;
    }
  }
  // The kernel sums a row in float32, which a very long one would outgrow.
  constexpr int64_t kLongestRow = 1 << 14;
  if (job.inner > 1 && std::max(job.rows, job.columns) > kLongestRow) {
    return false;
  }
  if (op.node().type() == OH_NN_OPS_REDUCE_MEAN) {
    job.scale /= static_cast<float>(job.rows * job.columns);
  }
  EmitReduction(planner, op.node(), job);
  return true;
}

bool LowerReduce(Planner& planner, const OpView& op) {
  if (!IsFloat32(op.input(0)) || op.input(1).data == nullptr ||
      op.input(0).size() == 0) {
    return false;
  }
  const uint32_t axes = *ReducedAxes(op);
  if (LowerAsPool(planner, op, axes)) return true;
  const Node& node = op.node();
  const Lines x = ReadLines(planner, node.inputs[0], axes);
  const Ref y = planner.Write(node.outputs[0]).ref;
  const OpType type = node.type();
  const double scale =
      AttrsOf<ReduceAttrs>(node).Factor() /
      static_cast<double>(type == OH_NN_OPS_REDUCE_MEAN ? x.width : 1);
  EmitLines(
      planner, "reduce", x, kCellCost,
      [=, kernels = &planner.kernels()](const Frame& frame, int64_t line) {
        const float* in = frame.Get(x.ref) + line * x.width;
        const double result =
            type == OH_NN_OPS_REDUCE_MAX   ? kernels->max(in, x.width)
            : type == OH_NN_OPS_REDUCE_MIN ? kernels->min(in, x.width)
            : type == OH_NN_OPS_REDUCE_L2
                ? std::sqrt(kernels->sum_of_squares(in, x.width))
                : kernels->sum(in, x.width);
        frame.Get(y)[line] = static_cast<float>(result * scale);
      });
  return true;
}

struct PoolTask {
  absl::Status operator()(const Frame& frame) const {
    const int64_t cells = std::min(window.y.kernel, window.y.input) *
                          std::min(window.x.kernel, window.x.input);
    ForRowsOfBlocks(frame.workers, batch * window.y.output, window.x.output,
                    channels * cells * kCellCost,
                    [&](int64_t row, Range pixels, int /*thread*/) {
                      PoolRow(frame, row, pixels);
                    });
    return absl::OkStatus();
  }

  void PoolRow(const Frame& frame, int64_t row, Range pixels) const {
    const int64_t y = row % window.y.output;
    const Taps rows = window.y.TapsInside(y);
    const int64_t line = window.x.input * channels;
    const int64_t first_row = row / window.y.output * window.y.input +
                              window.y.Position(y, rows.begin);
    float* out =
        frame.Get(output) + (row * window.x.output + pixels.begin) * channels;
    for (int64_t x = pixels.begin; x < pixels.end; ++x, out += channels) {
      const Taps columns = window.x.TapsInside(x);
      const int64_t inside = rows.count() * columns.count();
      if (inside == 0) {
        std::fill_n(out, channels,
                    std::max(is_max ? std::numeric_limits<float>::lowest() : 0,
                             bounds.low));
        continue;
      }
      const PoolWindowCells cells = {
          frame.Get(input) + first_row * line +
              window.x.Position(x, columns.begin) * channels,
          rows.count(),
          window.y.dilation * line,
          columns.count(),
          window.x.dilation * channels,
          channels};
      if (is_max) {
        kernels->max_pool(cells, out, bounds);
      } else {
        const int64_t count =
            count_pads ? window.y.PaddedTapCount(y) * window.x.PaddedTapCount(x)
                       : inside;
        kernels->sum_pool(cells, 1 / static_cast<float>(count), out, bounds);
      }
    }
  }

  const Kernels* kernels;
  Ref input;
  Ref output;
  int64_t batch;
  int64_t channels;
  Window window;
  Bounds bounds;
  bool is_max;
  bool count_pads;
};

bool LowerPool(Planner& planner, const OpView& op) {
  if (!IsFloat32(op.input(0)) || op.input(0).size() == 0) return false;
  const Node& node = op.node();
  const auto& attrs = AttrsOf<PoolAttrs>(node);
  const Shape& x = op.shape(0);
  const bool is_max = node.type() == OH_NN_OPS_MAX_POOL;
  const Bounds bounds = BoundsOf(attrs.activation);
  if (attrs.global) {
    EmitReduction(planner, node,
                  {x[0], x[1], x[2], x[3], 1 / static_cast<float>(x[1] * x[2]),
                   bounds, is_max});
    return true;
  }
  const Ref input = planner.ReadDense(node.inputs[0]);
  planner.Emit("pool", PoolTask{&planner.kernels(), input,
                                planner.Write(node.outputs[0]).ref, x[0], x[3],
                                *PoolWindow(attrs, x), bounds, is_max,
                                attrs.count_pads});
  return true;
}

// Neighbouring lines are summed together.
bool LowerRunningSums(Planner& planner, const OpView& op) {
  const auto& attrs = AttrsOf<CumulateAttrs>(op.node());
  if (!IsFloat32(op.input(0)) || op.input(1).data == nullptr || attrs.product ||
      attrs.logarithms || attrs.reverse || attrs.exclusive) {
    return false;
  }
  const reference::AroundAxis split(
      op.shape(0),
      *NormalizeAxis("axis", op.input(1).Int(0), op.shape(0).rank()));
  if (split.inner < planner.kernels().lanes) return false;
  const Ref x = planner.ReadDense(op.node().inputs[0]);
  const Ref y = planner.Write(op.node().outputs[0]).ref;
  planner.Emit("running sums", [=, kernel = planner.kernels().running_sums](
                                   const Frame& frame) {
    // Narrower strips would make each thread jump through memory.
    constexpr int64_t kStrip = 128;
    ForRowsOfBlocks(frame.workers, split.outer, CeilDiv(split.inner, kStrip),
                    split.extent * kStrip * kMoveCost,
                    [&](int64_t block, Range strips, int /*thread*/) {
                      const int64_t first = strips.begin * kStrip;
                      const int64_t at =
                          block * split.extent * split.inner + first;
                      kernel(frame.Get(x) + at, split.extent, split.inner,
                             std::min(strips.end * kStrip, split.inner) - first,
                             frame.Get(y) + at);
                    });
    return absl::OkStatus();
  });
  return true;
}

constexpr Lowering kLowerings[] = {
    {kOpCumulate, LowerRunningSums},      {OH_NN_OPS_AVG_POOL, LowerPool},
    {OH_NN_OPS_MAX_POOL, LowerPool},      {OH_NN_OPS_REDUCE_MAX, LowerReduce},
    {OH_NN_OPS_REDUCE_MEAN, LowerReduce}, {OH_NN_OPS_REDUCE_SUM, LowerReduce},
    {OH_NN_OPS_REDUCE_MIN, LowerReduce},  {OH_NN_OPS_REDUCE_L2, LowerReduce},
};

}  // namespace

Lowerings PoolLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
