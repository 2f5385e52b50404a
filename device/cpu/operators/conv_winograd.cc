// Winograd convolution: tiles of the input and the weights are transformed so
// that each point of a tile needs one matrix product over the channels. F(4, 3)
// multiplies a quarter as often as a direct convolution, and F(2, 3) 4/9 as
// often, but their weights are 4 and 16/9 times as large.
#include <algorithm>
#include <atomic>

#include "device/cpu/operators/conv.h"
#include "device/cpu/operators/tiles.h"
#include "ops/nn/conv.h"

namespace nnrt::cpu {

namespace {

constexpr int64_t kTaps = 9;
// Tiles that pass through all three steps together.
constexpr int64_t kTileBlock = int64_t{6} * kMaxTileRows;

int64_t TileSide(ConvMethod method) {
  return method == ConvMethod::kWinograd4 ? 4 : 2;
}
int64_t PointCount(ConvMethod method) {
  return (TileSide(method) + 2) * (TileSide(method) + 2);
}

const WinogradKernels& TransformsOf(const Kernels& kernels, ConvMethod method) {
  return method == ConvMethod::kWinograd4 ? kernels.winograd4
                                          : kernels.winograd2;
}

bool AllOnes(const std::vector<int64_t>& values) {
  return std::all_of(values.begin(), values.end(),
                     [](int64_t value) { return value == 1; });
}

// A tap as a weighted sum of two of a line's points.
struct TapRecipe {
  int64_t points[2];
  float factors[2];
};

TapRecipe RecipeOf(ConvMethod method, int64_t tap) {
  constexpr float kAA = kWinogradNear * kWinogradNear;
  constexpr float kBB = kWinogradFar * kWinogradFar;
  const bool large = method == ConvMethod::kWinograd4;
  const float odd = large ? kWinogradNear * (kAA - kBB) : 1;
  if (tap == 0) return {{0, 0}, {large ? kAA * kBB : 1, 0}};
  if (tap == 1) return {{1, 2}, {odd, -odd}};
  return {{TileSide(method) + 1, 0}, {1, 0}};
}

class WinogradTask {
 public:
  WinogradTask(Planner& planner, const Convolution& conv)
      : target_(&planner.target()),
        conv_(conv),
        side_(TileSide(conv.method)),
        points_(PointCount(conv.method)),
        tiles_(conv.batch, conv.window, side_),
        gemm_(planner.target(),
              {planner.kernels(), conv.channels,
               RoundUp(conv.filters, planner.kernels().lanes)},
              {conv.channels}),
        input_(planner.ReadDense(conv.input)),
        // A tile that is done again reads its addend again.
        output_(WriteRowsBesideAddend(planner, conv.epilogue)),
        is_sound_(planner.Scratch(tiles_.count() * sizeof(bool))),
        zeros_(conv.channels) {
    // With too few blocks to go round, the threads share each step instead.
    const int64_t threads = target_->threads.count;
    blocks_ = CeilDiv(tiles_.count(), kTileBlock);
    shared_ = tiles_.count() < kTileBlock * std::max<int64_t>(threads, 2);
    blocks_ = shared_ ? 1 : RoundUp(blocks_, threads);
    const int64_t block = CeilDiv(tiles_.count(), blocks_);
    in_stride_ = PointStride(block * conv.channels);
    out_stride_ = PointStride(block * gemm_.b().columns());
    const int64_t floats = points_ * (in_stride_ + out_stride_);
    scratch_ = shared_ ? ThreadScratch{planner.Scratch(floats * sizeof(float))}
                       : planner.ScratchPerThread(floats);
  }

  absl::Status operator()(const Frame& frame) const {
    std::atomic<bool> sound = true;
    const auto finish = [&](Range tiles, int64_t first, float* scratch) {
      if (!TransformOutputs(frame, tiles, first, scratch)) sound = false;
    };
    if (shared_) {
      float* const scratch = scratch_.Get(frame, 0);
      frame.workers.ForRanges(
          tiles_.count(), points_ * conv_.channels * kTransformCost,
          [&](Range tiles, int) { TransformInputs(frame, tiles, 0, scratch); });
      frame.workers.ForRanges(
          points_, tiles_.count() * gemm_.b().size(), [&](Range points, int) {
            Multiply(frame, points, tiles_.count(), scratch);
          });
      frame.workers.ForRanges(
          tiles_.count(), points_ * conv_.filters * kTransformCost,
          [&](Range tiles, int) { finish(tiles, 0, scratch); });
    } else {
      frame.workers.ForEach(blocks_, [&](int64_t block, int thread) {
        const Range tiles = Part(tiles_.count(), blocks_, block);
        float* const scratch = scratch_.Get(frame, thread);
        TransformInputs(frame, tiles, tiles.begin, scratch);
        Multiply(frame, {0, points_}, tiles.size(), scratch);
        finish(tiles, tiles.begin, scratch);
      });
    }
    return sound ? absl::OkStatus() : RedoUnsound(frame);
  }

 private:
  // The input at a position in the padded image.
  const float* Cell(const Frame& frame, int64_t image, int64_t y,
                    int64_t x) const {
    const Window& window = conv_.window;
    y -= window.y.before;
    x -= window.x.before;
    if (!window.y.IsInside(y) || !window.x.IsInside(x)) return zeros_.data();
    return frame.Get(input_) +
           ((image * window.y.input + y) * window.x.input + x) * conv_.channels;
  }

  // `first` is the tile that stands first in `scratch`.
  void TransformInputs(const Frame& frame, Range tiles, int64_t first,
                       float* scratch) const {
    const float* cells[kMaxWinogradPoints];
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      const auto corner = tiles_.CornerOf(tile);
      for (int64_t y = 0; y < side_ + 2; ++y) {
        for (int64_t x = 0; x < side_ + 2; ++x) {
          cells[y * (side_ + 2) + x] =
              Cell(frame, corner.image, corner.y + y, corner.x + x);
        }
      }
      TransformsOf(*target_->kernels, conv_.method)
          .input(cells, conv_.channels,
                 scratch + (tile - first) * conv_.channels, in_stride_);
    }
  }

  void Multiply(const Frame& frame, Range points, int64_t tiles,
                float* scratch) const {
    for (int64_t point = points.begin; point < points.end; ++point) {
      gemm_.Multiply(
          {scratch + point * in_stride_,
           frame.Get(conv_.weights) + point * PointStride(gemm_.b().size()),
           scratch + points_ * in_stride_ + point * out_stride_,
           gemm_.b().columns()},
          {0, tiles});
    }
  }

  bool TransformOutputs(const Frame& frame, Range tiles, int64_t first,
                        const float* scratch) const {
    const int64_t height = conv_.window.y.output;
    const int64_t width = conv_.window.x.output;
    bool sound = true;
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      const auto corner = tiles_.CornerOf(tile);
      const int64_t pixel =
          (corner.image * height + corner.y) * width + corner.x;
      const WinogradOutputTile out = {
          .points = scratch + points_ * in_stride_ +
                    (tile - first) * gemm_.b().columns(),
          .point_stride = out_stride_,
          .channels = conv_.filters,
          .rows = std::min(side_, height - corner.y),
          .columns = std::min(side_, width - corner.x),
          .output = frame.Get(output_.ref) + pixel * output_.stride,
          .output_width = width,
          .output_stride = output_.stride,
          .finish = Shifted(conv_.epilogue.Bind(frame), pixel, 0)};
      sound &= frame.Get<bool>(is_sound_)[tile] =
          TransformsOf(*target_->kernels, conv_.method).output(out);
      for (int64_t row = 0; row < out.rows; ++row) {
        conv_.epilogue.activation.Apply(
            out.output + row * width * output_.stride, out.columns,
            conv_.filters, output_.stride);
      }
    }
    return sound;
  }

  // Undoes the transform of the weights for one tap, in their packed layout.
  void RecoverTap(const Frame& frame, int64_t tap, float* to) const {
    const int64_t size = gemm_.b().size();
    const TapRecipe rows = RecipeOf(conv_.method, tap / 3);
    const TapRecipe columns = RecipeOf(conv_.method, tap % 3);
    std::fill_n(to, size, 0.0F);
    for (int term = 0; term < 4; ++term) {
      const float factor = rows.factors[term / 2] * columns.factors[term % 2];
      const int64_t point =
          rows.points[term / 2] * (side_ + 2) + columns.points[term % 2];
      const float* from = frame.Get(conv_.weights) + point * PointStride(size);
      for (int64_t i = 0; i < size && factor != 0; ++i) {
        to[i] += factor * from[i];
      }
    }
  }

  // The transforms spread a NaN, an infinity or the rounding of a huge value
  // over its whole tile, and can overflow by themselves. Such tiles are rare,
  // and are done again tap by tap.
  absl::Status RedoUnsound(const Frame& frame) const {
    // A stopped run leaves tiles without a verdict.
    NNRT_RETURN_IF_ERROR(frame.environment.stop().Check());
    std::vector<int64_t> tiles;
    for (int64_t tile = 0; tile < tiles_.count(); ++tile) {
      if (!frame.Get<bool>(is_sound_)[tile]) tiles.push_back(tile);
    }
    constexpr int64_t kBatch = 6;
    const int64_t size = gemm_.b().size();
    const int64_t floats =
        kBatch * points_ * (conv_.channels + gemm_.b().columns());
    Block block;
    NNRT_RETURN_IF_ERROR(block.Reserve(
        (kTaps * size + target_->threads.count * floats) * sizeof(float)));
    auto* const taps = reinterpret_cast<float*>(block.data());
    frame.workers.ForEach(kTaps, [&](int64_t tap, int /*thread*/) {
      RecoverTap(frame, tap, taps + tap * size);
    });
    const int64_t line = (side_ + 2) * conv_.channels;
    const Gemm gemm(*target_, gemm_.b(),
                    {conv_.channels, side_, line, side_, (side_ + 2) * line});
    frame.workers.ForEach(
        CeilDiv(std::ssize(tiles), kBatch), [&](int64_t batch, int thread) {
          Redo(frame, gemm, taps,
               absl::MakeSpan(tiles).subspan(batch * kBatch, kBatch),
               taps + kTaps * size + thread * floats);
        });
    return absl::OkStatus();
  }

  // `gemm` reads a stack of tiles.
  void Redo(const Frame& frame, const Gemm& gemm, const float* taps,
            absl::Span<const int64_t> tiles, float* cells) const {
    const int64_t span = side_ + 2;
    float* sums = cells;
    for (const int64_t tile : tiles) {
      const auto corner = tiles_.CornerOf(tile);
      for (int64_t i = 0; i < points_; ++i) {
        sums = std::copy_n(
            Cell(frame, corner.image, corner.y + i / span, corner.x + i % span),
            conv_.channels, sums);
      }
    }
    const int64_t stride = gemm.b().columns();
    for (int64_t tap = 0; tap < kTaps; ++tap) {
      gemm.Multiply({cells + (tap / 3 * span + tap % 3) * conv_.channels,
                     taps + tap * gemm.b().size(), sums, stride,
                     tap == 0 ? Finish() : Finish{nullptr, sums, stride}},
                    {0, std::ssize(tiles) * side_ * side_});
    }
    const Window& window = conv_.window;
    for (const int64_t tile : tiles) {
      const auto corner = tiles_.CornerOf(tile);
      for (int64_t i = 0; i < side_ * side_; ++i, sums += stride) {
        const int64_t y = corner.y + i / side_;
        const int64_t x = corner.x + i % side_;
        if (y >= window.y.output || x >= window.x.output) continue;
        FinishPixel(frame, sums,
                    (corner.image * window.y.output + y) * window.x.output + x);
      }
    }
  }

  void FinishPixel(const Frame& frame, float* sums, int64_t pixel) const {
    FinishRow(*target_->kernels, sums,
              Shifted(conv_.epilogue.Bind(frame), pixel, 0),
              conv_.epilogue.activation,
              frame.Get(output_.ref) + pixel * output_.stride, conv_.filters);
  }

  const Target* target_;
  Convolution conv_;
  int64_t side_;
  int64_t points_;
  SquareTiles tiles_;
  Gemm gemm_;
  Ref input_;
  OutputRows output_;
  Ref is_sound_;  // By tile.
  std::vector<float> zeros_;
  bool shared_;
  int64_t blocks_;
  int64_t in_stride_;
  int64_t out_stride_;
  ThreadScratch scratch_;
};

}  // namespace

ConvMethod ChooseWinograd(const OpView& op) {
  const auto& attrs = AttrsOf<ConvAttrs>(op.node());
  const Shape& weights = op.shape(1);
  const Shape& output = op.output().shape;
  if (weights[1] != 3 || weights[2] != 3 || ConvGroups(op) != 1 ||
      !AllOnes(attrs.strides) || !AllOnes(attrs.dilations)) {
    return ConvMethod::kDirect;
  }
  const auto filters = static_cast<double>(weights[0]);
  const auto channels = static_cast<double>(weights[3]);
  // For an unknown extent, guess what networks tend to pair with these
  // channels.
  const auto extent = [&](int axis) {
    if (output.rank() == 4 && output[axis] != kDynamic) return output[axis];
    return axis == 0 ? 1 : std::max<int64_t>(4096 / weights[3], 8);
  };
  // A weight takes as long to fetch from memory as to use for this many rows.
  constexpr double kRowsPerFetch = 12;
  const auto cost = [&](int64_t side, int64_t points, double transforms) {
    const auto tiles = static_cast<double>(
        extent(0) * CeilDiv(extent(1), side) * CeilDiv(extent(2), side));
    return static_cast<double>(points) *
           (std::max(tiles, kRowsPerFetch) * filters * channels +
            tiles * transforms);
  };
  ConvMethod best = ConvMethod::kDirect;
  // Larger weights must gain a tenth to be worth their memory.
  constexpr double kMargin = 0.9;
  double least = cost(1, kTaps, 0);
  for (const ConvMethod method :
       {ConvMethod::kWinograd2, ConvMethod::kWinograd4}) {
    const double estimate = cost(TileSide(method), PointCount(method),
                                 kTransformCost * (channels + filters));
    if (estimate < kMargin * least) {
      best = method;
      least = estimate;
    }
  }
  return best;
}

Packing WinogradPacking(const Target& target, const Shape& weights,
                        ConvMethod method) {
  const PackedMatrix packed(*target.kernels, weights[3], weights[0]);
  const int64_t stride = PointStride(packed.size());
  return {PointCount(method) * stride * sizeof(float),
          static_cast<int32_t>(method), [=](const void* from, std::byte* to) {
            // Packing only moves elements, so it can come before the transform.
            Block block;
            NNRT_RETURN_IF_ERROR(block.Reserve(kTaps * stride * sizeof(float)));
            auto* const taps = reinterpret_cast<float*>(block.data());
            const float* starts[kTaps];
            for (int64_t tap = 0; tap < kTaps; ++tap) {
              starts[tap] = taps + tap * stride;
              packed.Pack(
                  static_cast<const float*>(from) + tap * packed.depth(), 1,
                  kTaps * packed.depth(), taps + tap * stride);
              std::fill(taps + tap * stride + packed.size(),
                        taps + (tap + 1) * stride, 0.0F);
            }
            TransformsOf(packed.kernels(), method)
                .weights(starts, stride, reinterpret_cast<float*>(to), stride);
            return absl::OkStatus();
          }};
}

void LowerWinograd(Planner& planner, const Convolution& conv) {
  planner.Emit(
      conv.method == ConvMethod::kWinograd4 ? "winograd 4x4" : "winograd 2x2",
      WinogradTask(planner, conv));
}

}  // namespace nnrt::cpu
