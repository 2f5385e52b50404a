#include "ops/nn/pool.h"

#include <algorithm>

#include "device/cpu/operators/integer/lowering.h"
#include "device/cpu/operators/padding.h"
#include "device/reference/domain.h"

namespace nnrt::cpu {

namespace {

// The sum of more bytes could leave 32 bits.
constexpr int64_t kMaxCells = int64_t{1} << 23;

struct BytePool {
  absl::Status operator()(const Frame& frame) const {
    const int64_t width = window.x.output;
    frame.workers.ForRanges(
        pixels, channels * cells * kMoveCost / 2,
        [&](Range range, int /*thread*/) {
          for (int64_t pixel = range.begin; pixel < range.end;) {
            const int64_t line = pixel / width;
            const int64_t x = pixel % width;
            const Range inner = OutputsInside(
                window.x, {x, std::min(width, x + range.end - pixel)});
            const int64_t count =
                inner.begin == x ? std::max<int64_t>(inner.size(), 1) : 1;
            Pool(frame.Get<uint8_t>(input) + line / window.y.output *
                                                 window.y.input *
                                                 window.x.input * channels,
                 line % window.y.output, {x, x + count},
                 frame.Get<uint8_t>(output) + pixel * channels);
            pixel += count;
          }
        });
    return absl::OkStatus();
  }

  // The windows have the same taps inside.
  void Pool(const uint8_t* image, int64_t y, Range xs, uint8_t* to) const {
    const int64_t x = xs.begin;
    const Taps rows = window.y.TapsInside(y);
    const Taps columns = window.x.TapsInside(x);
    const int64_t inside = rows.count() * columns.count();
    if (inside == 0) {
      const float empty = is_max ? rounding.low : rounding.zero_point;
      std::fill_n(to, xs.size() * channels,
                  static_cast<uint8_t>(static_cast<int>(empty)));
      return;
    }
    const int64_t line = window.x.input * channels;
    const ByteCells from = {image + window.y.Position(y, rows.begin) * line +
                                window.x.Position(x, columns.begin) * channels,
                            rows.count(),
                            window.y.dilation * line,
                            columns.count(),
                            window.x.dilation * channels,
                            channels,
                            code,
                            xs.size(),
                            window.x.stride * channels};
    if (keeps_bytes) return kernels->largest_bytes(from, to);
    if (is_max) return kernels->max_pool(from, scale, rounding, to);
    const int64_t count =
        count_pads ? window.y.PaddedTapCount(y) * window.x.PaddedTapCount(x)
                   : inside;
    kernels->sum_pool(from, scale / static_cast<float>(count), rounding, to);
  }

  const IntegerKernels* kernels;
  Ref input;
  Ref output;
  int64_t pixels;
  int64_t channels;
  int64_t cells;
  Window window;
  ByteCode code;
  float scale;
  Rounding rounding;
  bool is_max;
  bool count_pads;
  bool keeps_bytes;
};

ByteTable Rescaling(TensorView from, TensorView to) {
  ByteTable table = AllBytes();
  from.shape = to.shape = {std::ssize(table)};
  from.data = to.data = table.data();
  float reals[std::size(table)];
  reference::Dequantize(from, 0, reals);
  reference::Quantize(reals, 0, to);
  return table;
}

bool LowerPool(Planner& planner, const OpView& op) {
  const TensorView& x = op.input(0);
  const TensorView& y = op.output();
  if (!HasOneEntry(x) || !HasOneEntry(y) || x.size() == 0) return false;
  const Node& node = op.node();
  const auto& attrs = AttrsOf<PoolAttrs>(node);
  const Window window = *PoolWindow(attrs, x.shape);
  const int64_t cells = std::min(window.y.kernel, window.y.input) *
                        std::min(window.x.kernel, window.x.input);
  if (cells > kMaxCells) return false;
  const bool is_max = node.type() == OH_NN_OPS_MAX_POOL;
  // ONNX fixes each bit of a maximum, so it is rescaled just as it says.
  const bool rescales =
      is_max && y.quantization->ties_to_even && !KeepsMeaning(x, y);
  const TensorView& pooled = rescales ? x : y;
  const Ref input = planner.ReadDense(node.inputs[0]);
  const Ref output = planner.Write(node.outputs[0]).ref;
  planner.Emit(
      "integer pool",
      BytePool{&BestIntegerKernels(), input, output, y.shape.Product(0, 3),
               x.shape[3], cells, window, CodeOf(x),
               StepsPer(ScaleOf(x), pooled),
               RoundingOf(pooled, attrs.activation), is_max, attrs.count_pads,
               is_max && pooled.type == x.type && KeepsMeaning(x, pooled) &&
                   attrs.activation == Fuse::kNone &&
                   x.shape[3] >= kLeastByteChannels});
  if (rescales) {
    planner.Emit("integer pool",
                 TableTask(Rescaling(x, y), output, output, y.size()));
  }
  return true;
}

constexpr Lowering kLowerings[] = {
    {OH_NN_OPS_AVG_POOL, LowerPool},
    {OH_NN_OPS_MAX_POOL, LowerPool},
};

}  // namespace

Lowerings IntegerPoolLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
