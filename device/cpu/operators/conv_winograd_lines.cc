// Winograd's method along the lines only, which suits a kernel of any size and
// dilation. Its rows are cut into chunks of four taps, as the output is into
// tiles of four, so that a tile's later chunks meet the inputs of later tiles.
// Each run transforms the weights anew: they take no more room, and a short
// input can still use them as they are.
#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "device/cpu/operators/conv.h"
#include "device/cpu/operators/padding.h"

namespace nnrt::cpu {

namespace {

constexpr int64_t kOutputs = 4;
constexpr int64_t kMostPoints = 8;
// In tiles.
constexpr int64_t kLeastBlock = int64_t{12} * kMaxTileRows;
constexpr int64_t kMostBlock = int64_t{32} * kMaxTileRows;

// A dilated line is several plain ones, whose tiles take turns.
struct LineTiles {
  explicit LineTiles(const Convolution& conv) {
    const WindowAxis& x = conv.window.x;
    taps = x.kernel <= 3 ? 3 : 5;
    chunks = CeilDiv(x.kernel - 1, kOutputs);
    fills_last_chunk = x.kernel == (chunks - 1) * kOutputs + taps;
    const int64_t round = kOutputs * x.dilation;
    per_line = (x.output / round + chunks - 1) * x.dilation +
               std::min(x.output % round, x.dilation);
    count = conv.batch * conv.window.y.output * per_line -
            (chunks - 1) * x.dilation;
  }

  int64_t points() const { return kOutputs + taps - 1; }
  // For each row of the kernel. The last point needs a chunk's last tap.
  int64_t products() const {
    return (points() - 1) * chunks + (fills_last_chunk ? 1 : 0);
  }

  // Of the transform. Only a row's last chunk may use a fifth.
  int64_t taps;
  int64_t chunks;
  bool fills_last_chunk;
  // With those past a line's end, which only have inputs.
  int64_t per_line;
  int64_t count;
};

bool IsFaster(const Convolution& conv) {
  const auto& [y, x] = conv.window;
  const LineTiles tiles(conv);
  // Transforming a weight takes as long as so many tiles do with it.
  constexpr int64_t kTilesPerTransform = 16;
  const auto size = static_cast<double>(conv.channels * conv.filters);
  const auto count = static_cast<double>(tiles.count);
  const double direct =
      static_cast<double>(conv.pixels() * y.kernel * x.kernel) * size *
      (HasMuchPadding(conv.window) ? ShareInside(y) * ShareInside(x) : 1);
  // A block also transforms the inputs that its later chunks meet.
  const int64_t slots =
      kLeastBlock + (tiles.chunks - 1) * std::min(x.dilation, kLeastBlock);
  const double per_point =
      static_cast<double>(y.kernel * RoundUp(conv.channels, kMaxLanes)) *
          static_cast<double>(slots) / kLeastBlock +
      static_cast<double>(RoundUp(conv.filters, kMaxLanes));
  const double cost =
      (count + kTilesPerTransform) * size *
          static_cast<double>(y.kernel * tiles.products()) +
      count * per_point * static_cast<double>(tiles.points() * kTransformCost);
  return cost < 0.9 * direct;
}

class WinogradLinesTask {
 public:
  WinogradLinesTask(Planner& planner, const Convolution& conv,
                    const Strided& input)
      : kernels_(&planner.kernels()),
        conv_(conv),
        tiles_(conv),
        transforms_(tiles_.taps == 3 ? kernels_->line_of_three
                                     : kernels_->line_of_five),
        input_(input),
        // A tile that is done again reads its addend again.
        output_(WriteRowsBesideAddend(planner, conv.epilogue)),
        direct_(planner.target(), DirectMatrix(*kernels_, conv),
                {conv.window.y.kernel * conv.window.x.kernel * conv.channels}),
        blocks_(CountBlocks(planner.target())),
        block_(CeilDiv(tiles_.count, blocks_)),
        pitch_(std::min(conv.window.x.dilation, block_)),
        slots_(block_ + (tiles_.chunks - 1) * pitch_),
        columns_(direct_.b().padded_columns()),
        in_stride_(PointStride(conv.window.y.kernel * slots_ * conv.channels)),
        out_stride_(PointStride(block_ * columns_)),
        finite_(ProductOf(planner.target(), 0)),
        infinite_(ProductOf(planner.target(), tiles_.chunks - 1)),
        weight_stride_(PointStride(finite_.b().size())),
        weights_(planner.Scratch(
            ((tiles_.points() - 1) * weight_stride_ + infinite_.b().size()) *
            sizeof(float))),
        looks_ahead_(tiles_.points() * weight_stride_ *
                         int64_t{sizeof(float)} <=
                     planner.target().l2_bytes / 2),
        // With too few blocks to go round, the threads share each step instead.
        shared_(blocks_ < planner.target().threads.count),
        scratch_(shared_ ? ThreadScratch{planner.Scratch(block_floats() *
                                                         sizeof(float))}
                         : planner.ScratchPerThread(block_floats())),
        windows_(planner.ScratchPerThread(kOutputs * direct_.b().depth())),
        zeros_(std::max(conv.channels, kMaxLanes * kMaxPanel)) {}

  absl::Status operator()(const Frame& frame) const {
    const int64_t panel = finite_.b().panel();
    const int64_t panels = CeilDiv(conv_.filters, panel);
    const int64_t steps = finite_.b().depth() / step();
    const int64_t points = tiles_.points();
    frame.workers.ForRanges(
        panels * steps, step() * panel * points * kTransformCost,
        [&](Range items, int /*thread*/) {
          for (int64_t i = items.begin; i < items.end; ++i) {
            TransformWeights(frame, i % steps * step(), i / steps * panel);
          }
        });
    if (!shared_) {
      frame.workers.ForEach(blocks_, [&](int64_t block, int thread) {
        const Range tiles = Part(tiles_.count, blocks_, block);
        float* const scratch = scratch_.Get(frame, thread);
        TransformInputs(frame, {0, slots_ - block_ + tiles.size()}, tiles.begin,
                        scratch);
        for (int64_t point = 0; point < points; ++point) {
          Multiply(frame, point, tiles.size(), {0, conv_.filters}, scratch,
                   Ahead(frame, tiles, point));
        }
        TransformOutputs(frame, tiles, tiles.begin, scratch, thread);
      });
      return absl::OkStatus();
    }
    float* const scratch = scratch_.Get(frame, 0);
    frame.workers.ForRanges(
        slots_, in_stride_ / slots_ * points * kTransformCost,
        [&](Range slots, int) { TransformInputs(frame, slots, 0, scratch); });
    frame.workers.ForEach(panels * points, [&](int64_t item, int /*thread*/) {
      const int64_t column = item / points * panel;
      Multiply(frame, item % points, tiles_.count,
               {column, std::min(column + panel, conv_.filters)}, scratch);
    });
    frame.workers.ForRanges(tiles_.count, columns_ * points * kTransformCost,
                            [&](Range tiles, int thread) {
                              TransformOutputs(frame, tiles, 0, scratch,
                                               thread);
                            });
    return absl::OkStatus();
  }

 private:
  // A tile's first output.
  struct Place {
    int64_t image;
    int64_t y;
    int64_t x;
  };

  int64_t CountBlocks(const Target& target) const {
    const int64_t tile_bytes =
        tiles_.points() * int64_t{sizeof(float)} *
        (conv_.window.y.kernel * conv_.channels + conv_.filters);
    const int64_t fitting = target.l2_bytes / 2 / tile_bytes;
    const int64_t block =
        std::clamp(fitting - fitting % kMaxTileRows, kLeastBlock, kMostBlock);
    const int64_t threads = target.threads.count;
    return tiles_.count < kLeastRowsPerThread * threads
               ? 1
               : RoundUp(CeilDiv(tiles_.count, block), threads);
  }

  int64_t block_floats() const {
    return tiles_.points() * (in_stride_ + out_stride_);
  }

  // For one point, over the chunks of each row from this one on.
  Gemm ProductOf(const Target& target, int64_t first_chunk) const {
    std::vector<Run> runs;
    for (int64_t ky = 0; ky < conv_.window.y.kernel; ++ky) {
      for (int64_t chunk = first_chunk; chunk < tiles_.chunks; ++chunk) {
        runs.push_back(
            {(ky * slots_ + chunk * pitch_) * conv_.channels, conv_.channels});
      }
    }
    return {target,
            direct_.b().WithDepth(std::ssize(runs) * conv_.channels),
            {conv_.channels},
            runs};
  }

  // So many rows of a panel lie together, in any of the matrices.
  int64_t step() const { return std::gcd(conv_.channels, kMaxLanes); }

  void TransformWeights(const Frame& frame, int64_t k, int64_t column) const {
    const int64_t channels = conv_.channels;
    const int64_t width = conv_.window.x.kernel;
    const int64_t channel = k % channels;
    const int64_t ky = k / channels / tiles_.chunks;
    const int64_t first = k / channels % tiles_.chunks * kOutputs;
    const int64_t count =
        width - first <= tiles_.taps ? width - first : kOutputs;
    const float* taps[kMostPoints];
    for (int64_t i = 0; i < tiles_.taps; ++i) {
      const int64_t row = (ky * width + first + i) * channels + channel;
      taps[i] = i < count ? frame.Get(conv_.weights) +
                                direct_.b().RowOffset(row, column)
                          : zeros_.data();
    }
    const int64_t floats = step() * direct_.b().WidthAt(column);
    float* const to = frame.Get(weights_);
    transforms_.weights(taps, floats, to + finite_.b().RowOffset(k, column),
                        weight_stride_);
    if (count < tiles_.taps) return;
    std::copy_n(taps[count - 1], floats,
                to + (tiles_.points() - 1) * weight_stride_ +
                    infinite_.b().RowOffset(ky * channels + channel, column));
  }

  Place PlaceOf(int64_t tile) const {
    const auto& [y, x] = conv_.window;
    const int64_t line = tile / tiles_.per_line;
    const int64_t index = tile % tiles_.per_line;
    const int64_t phase = index % x.dilation;
    return {line / y.output, line % y.output,
            (index - phase) * kOutputs + phase};
  }

  int64_t PixelOf(Place place) const {
    const auto& [y, x] = conv_.window;
    return (place.image * y.output + place.y) * x.output + place.x;
  }

  // What a tile's first output has under this tap, which may be past the last.
  const float* Cell(const Frame& frame, Place place, int64_t ky,
                    int64_t kx) const {
    const int64_t y = conv_.window.y.Position(place.y, ky);
    const int64_t x = conv_.window.x.Position(place.x, kx);
    if (!conv_.window.y.IsInside(y) || !conv_.window.x.IsInside(x)) {
      return zeros_.data();
    }
    const Dims& strides = input_.strides;
    return frame.Get(input_.ref) + place.image * strides[0] + y * strides[1] +
           x * strides[2];
  }

  // `first` is the tile that stands first in `scratch`.
  void TransformInputs(const Frame& frame, Range slots, int64_t first,
                       float* scratch) const {
    const auto& [y, x] = conv_.window;
    const int64_t step = x.dilation * input_.strides[2];
    const float* cells[kMostPoints];
    for (int64_t slot = slots.begin; slot < slots.end; ++slot) {
      const Place place =
          PlaceOf(first + (pitch_ == x.dilation
                               ? slot
                               : slot / pitch_ * x.dilation + slot % pitch_));
      const bool is_inside =
          x.IsInside(x.Position(place.x, 0)) &&
          x.IsInside(x.Position(place.x, tiles_.points() - 1));
      for (int64_t ky = 0; ky < y.kernel; ++ky) {
        cells[0] = Cell(frame, place, ky, 0);
        for (int64_t i = 1; i < tiles_.points(); ++i) {
          cells[i] = is_inside && cells[0] != zeros_.data()
                         ? cells[0] + i * step
                         : Cell(frame, place, ky, i);
        }
        transforms_.input(cells, conv_.channels,
                          scratch + (ky * slots_ + slot) * conv_.channels,
                          in_stride_);
      }
    }
  }

  // The transforms would wait for memory. So the products, a share each, draw
  // in about what the tiles will write and add, and what the next ones will
  // read.
  Prefetch Ahead(const Frame& frame, Range tiles, int64_t point) const {
    if (!looks_ahead_) return {};
    const auto& [y, x] = conv_.window;
    const int64_t streams = conv_.epilogue.addend_stride != 0 ? 3 : 2;
    const int64_t shares =
        CeilDiv(tiles_.points() - 1 - point % streams, streams);
    const auto share = [&](Ref ref, int64_t start, int64_t step) -> Prefetch {
      const size_t bytes =
          tiles.size() * kOutputs * step * sizeof(float) / shares;
      return {reinterpret_cast<uintptr_t>(frame.Get(ref)) +
                  start * sizeof(float) + point / streams * bytes,
              bytes};
    };
    if (point % streams == 0) {
      const Place next = PlaceOf(tiles.end);
      const Dims& strides = input_.strides;
      return share(input_.ref,
                   next.image * strides[0] +
                       y.Position(next.y, y.kernel - 1) * strides[1] +
                       x.Position(next.x, x.kernel - 1) * strides[2],
                   strides[2]);
    }
    const int64_t pixel = PixelOf(PlaceOf(tiles.begin));
    return point % streams == 1
               ? share(output_.ref, pixel * output_.stride, output_.stride)
               : share(conv_.epilogue.addend, pixel * conv_.filters,
                       conv_.filters);
  }

  void Multiply(const Frame& frame, int64_t point, int64_t tiles, Range columns,
                float* scratch, Prefetch ahead = {}) const {
    float* const sums =
        scratch + tiles_.points() * in_stride_ + point * out_stride_;
    const bool is_finite = point + 1 < tiles_.points();
    if (is_finite || tiles_.fills_last_chunk) {
      (is_finite ? finite_ : infinite_)
          .Multiply({.a = scratch + point * in_stride_,
                     .b = frame.Get(weights_) + point * weight_stride_,
                     .c = sums,
                     .c_stride = columns_,
                     .ahead = ahead},
                    {0, tiles}, columns);
    } else if (columns.begin == 0) {
      std::fill_n(sums, tiles * columns_, 0.0F);
    }
  }

  void TransformOutputs(const Frame& frame, Range tiles, int64_t first,
                        const float* scratch, int thread) const {
    const WindowAxis& x = conv_.window.x;
    const float* const sums = scratch + tiles_.points() * in_stride_;
    const Activation& activation = conv_.epilogue.activation;
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      const Place place = PlaceOf(tile);
      if (place.x >= x.output) continue;
      const int64_t pixel = PixelOf(place);
      WinogradOutputTile out = {
          .points = sums + (tile - first) * columns_,
          .point_stride = out_stride_,
          .channels = conv_.filters,
          .rows = 1,
          .columns =
              std::min(kOutputs, CeilDiv(x.output - place.x, x.dilation)),
          .output = frame.Get(output_.ref) + pixel * output_.stride,
          .output_stride = x.dilation * output_.stride,
          .finish = Shifted(conv_.epilogue.Bind(frame), pixel, 0)};
      out.finish.addend_stride *= x.dilation;
      if (!transforms_.output(out)) {
        Redo(frame, place, out, windows_.Get(frame, thread));
      }
      activation.Apply(out.output, out.columns, out.channels,
                       out.output_stride);
    }
  }

  // The transforms spread a NaN, an infinity or the rounding of a huge value
  // over its whole tile. Such tiles are rare, and are done again directly.
  void Redo(const Frame& frame, Place place, const WinogradOutputTile& out,
            float* windows) const {
    float* to = windows;
    for (int64_t i = 0; i < out.columns; ++i) {
      for (int64_t ky = 0; ky < conv_.window.y.kernel; ++ky) {
        for (int64_t kx = 0; kx < conv_.window.x.kernel; ++kx) {
          to = std::copy_n(Cell(frame, place, ky, i + kx), conv_.channels, to);
        }
      }
    }
    direct_.Multiply({windows, frame.Get(conv_.weights), out.output,
                      out.output_stride, out.finish},
                     {0, out.columns});
  }

  const Kernels* kernels_;
  Convolution conv_;
  LineTiles tiles_;
  WinogradKernels transforms_;
  Strided input_;
  OutputRows output_;
  Gemm direct_;
  // A block of tiles passes through all three steps together. For each point
  // and row of the kernel it has `slots_` inputs, `pitch_` from chunk to chunk.
  int64_t blocks_;
  int64_t block_;
  int64_t pitch_;
  int64_t slots_;
  // In floats: from tile to tile of the sums, and from point to point.
  int64_t columns_;
  int64_t in_stride_;
  int64_t out_stride_;
  // For each point but the last, and for that, which is infinity.
  Gemm finite_;
  Gemm infinite_;
  int64_t weight_stride_;
  Ref weights_;
  // The weights stay in the cache, and need no prefetches.
  bool looks_ahead_;
  bool shared_;
  ThreadScratch scratch_;
  ThreadScratch windows_;
  std::vector<float> zeros_;
};

}  // namespace

bool LowerWinogradLines(Planner& planner, Convolution conv) {
  auto& [y, x] = conv.window;
  const Shape shape = {conv.batch, y.input, x.input, conv.channels};
  // Some exporters lay a sequence down the image.
  const bool turns = x.kernel == 1 && x.output == 1;
  if (turns) std::swap(y, x);
  if (conv.groups != 1 || conv.coding || x.kernel < 2 || x.stride != 1 ||
      !IsFaster(conv)) {
    return false;
  }
  Strided input = ReadPadded(planner, conv.input, 0, 0, shape);
  if (turns) std::swap(input.strides[1], input.strides[2]);
  planner.Emit("winograd lines", WinogradLinesTask(planner, conv, input));
  return true;
}

}  // namespace nnrt::cpu
