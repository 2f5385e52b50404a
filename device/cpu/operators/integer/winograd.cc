#include "device/cpu/operators/integer/winograd.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <utility>
#include <vector>

#include "device/cpu/operators/conv.h"

namespace nnrt::cpu {

namespace {

// After those of Words and of depthwise weights.
constexpr int32_t kFirstVariant = 8;
// Tiles that share a pass over the weights.
constexpr int64_t kTileBlock = int64_t{6} * kIntegerTileRows;

// What three taps contribute to each point of a line.
using TapFactors = std::array<std::array<int32_t, 3>, 6>;
constexpr TapFactors kFactors2 = {
    {{2, 0, 0}, {1, 1, 1}, {1, -1, 1}, {0, 0, 2}}};
constexpr TapFactors kFactors4 = {
    {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4}, {1, 2, 4}, {1, -2, 4}, {0, 0, 6}}};

// Whether the transformed weights fit 16 bits, and no input can make a sum that
// its factor would push past 32.
bool IsExact(const ByteMatrix& weights, const void* data, int side) {
  const int32_t largest_weight =
      std::numeric_limits<int16_t>::max() / (side == 2 ? 3 * 3 : 12 * 12);
  const int32_t largest_total =
      (std::numeric_limits<int32_t>::max() >> WinogradShift(side)) / 255;
  for (int64_t filter = 0; filter < weights.columns; ++filter) {
    int32_t positive = 0;
    int32_t negative = 0;
    int32_t largest = 0;
    weights.ForColumn(data, filter, [&](int64_t /*k*/, int32_t weight) {
      positive += std::max(weight, 0);
      negative += std::max(-weight, 0);
      largest = std::max(largest, std::abs(weight));
    });
    if (largest > largest_weight ||
        std::max(positive, negative) > largest_total) {
      return false;
    }
  }
  return true;
}

}  // namespace

int WinogradWords::ChooseSide(const OpView& op, const ByteMatrix& weights) {
  const IntegerKernels& kernels = BestIntegerKernels();
  // Real dot products of four bytes outrun Winograd on pairs.
  if (kernels.product(Words::kQuads).stage != nullptr ||
      weights.depth < kTaps * 2 * kernels.lanes) {
    return 0;
  }
  const ConvMethod method = ChooseWinograd(op);
  if (method == ConvMethod::kDirect) return 0;
  const void* data = op.input(1).data;
  if (method == ConvMethod::kWinograd4 && IsExact(weights, data, 4)) return 4;
  return IsExact(weights, data, 2) ? 2 : 0;
}

int WinogradWords::SideOf(int32_t variant) {
  const int side = variant - kFirstVariant;
  return side == 2 || side == 4 ? side : 0;
}

void WinogradWords::PackFilter(const void* from, int64_t filter,
                               int32_t* packed) const {
  const TapFactors& factors = side_ == 2 ? kFactors2 : kFactors4;
  const int span = side_ + 2;
  const int64_t count = channels();
  std::vector<int16_t> taps(kTaps * count);
  weights_.ForColumn(from, filter, [&](int64_t k, int32_t weight) {
    taps[k] = static_cast<int16_t>(weight);
  });
  const int64_t width = panel();
  int32_t* const first = packed + Offset(filter / width, 0) + filter % width;
  const int64_t point_stride = Offset(0, 1);
  for (int64_t c = 0; c < count; ++c) {
    auto* const to = reinterpret_cast<int16_t*>(first + c / 2 * width) + c % 2;
    for (int y = 0; y < span; ++y) {
      const auto column = [&](int64_t x) {
        return factors[y][0] * taps[x * count + c] +
               factors[y][1] * taps[(x + 3) * count + c] +
               factors[y][2] * taps[(x + 6) * count + c];
      };
      const int32_t line[] = {column(0), column(1), column(2)};
      for (int x = 0; x < span; ++x) {
        to[(y * span + x) * point_stride * 2] = static_cast<int16_t>(
            factors[x][0] * line[0] + factors[x][1] * line[1] +
            factors[x][2] * line[2]);
      }
    }
  }
}

Packing WinogradWords::packing() const {
  const int64_t size = Offset(panels(), 0);
  return {static_cast<size_t>(size * kWordBytes), kFirstVariant + side_,
          [size, b = *this](const void* from, std::byte* to) {
            auto* const packed = reinterpret_cast<int32_t*>(to);
            std::fill_n(packed, size, 0);
            for (int64_t filter = 0; filter < b.filters(); ++filter) {
              b.PackFilter(from, filter, packed);
            }
            return absl::OkStatus();
          }};
}

IntegerWinograd::IntegerWinograd(Planner& planner, WinogradWords b,
                                 const Window& window, int64_t batch)
    : b_(std::move(b)),
      transforms_(b_.side() == 2 ? &b_.kernels().winograd2
                                 : &b_.kernels().winograd4),
      window_(window),
      tiles_(batch, window, b_.side()),
      blocks_(CeilDiv(tiles_.count(), kTileBlock)),
      padding_(planner.Scratch(b_.channels())) {
  const int64_t threads = planner.target().threads.count;
  if (tiles_.count() >= threads * kTileBlock / 2) {
    blocks_ = RoundUp(blocks_, threads);
  }
  const int64_t block = CeilDiv(tiles_.count(), blocks_);
  point_stride_ = PointStride(block * b_.words());
  inputs_ = planner.ScratchPerThread(b_.points() * point_stride_);
  sums_ = planner.ScratchPerThread(block * b_.points() * b_.panel());
}

void IntegerWinograd::TransformInputs(const IntegerOperands& operands,
                                      const uint8_t* padding, Range tiles,
                                      int32_t* a) const {
  const int span = b_.side() + 2;
  const int64_t channels = b_.channels();
  std::array<const uint8_t*, kMaxWinogradPoints> cells;
  for (int64_t tile = tiles.begin; tile < tiles.end; ++tile, a += b_.words()) {
    const auto corner = tiles_.CornerOf(tile);
    for (int row = 0; row < span; ++row) {
      const int64_t y = window_.y.Position(corner.y, row);
      const int64_t line =
          (corner.image * window_.y.input + y) * window_.x.input;
      for (int column = 0; column < span; ++column) {
        const int64_t x = window_.x.Position(corner.x, column);
        cells[row * span + column] =
            window_.y.IsInside(y) && window_.x.IsInside(x)
                ? operands.a + (line + x) * channels
                : padding;
      }
    }
    transforms_->input(cells.data(), channels, operands.code,
                       reinterpret_cast<int16_t*>(a), 2 * point_stride_);
  }
}

// The sums of one panel, by tile and then by point. What follows an odd count
// of channels meets weights of zero.
void IntegerWinograd::Multiply(const int32_t* a, int64_t rows, const int32_t* b,
                               int32_t* sums) const {
  const ProductKernels& product = b_.kernels().product(Words::kPairs);
  const int64_t width = b_.panel();
  const int64_t point_words = b_.Offset(0, 1);
  const EvenTiles parts(rows, kIntegerTileRows);
  const SumsOutput output = {.data = sums, .stride = b_.points() * width};
  IntegerTile tile = {.a_stride = b_.words() * kWordBytes,
                      .words = b_.words(),
                      .panels = 1,
                      .output = &output,
                      .column_end = output.stride,
                      .prefetch_step = PrefetchStep(width, parts.count())};
  const int64_t prefetch_bytes = point_words * kWordBytes / parts.count();
  for (int64_t point = 0; point < b_.points(); ++point) {
    tile.b = b + point * point_words;
    tile.column = point * width;
    tile.prefetch = reinterpret_cast<uintptr_t>(tile.b + point_words);
    tile.row = 0;
    for (int64_t part = 0; part < parts.count(); ++part) {
      const int64_t height = parts.Height(part);
      tile.a = a + point * point_stride_ + tile.row * tile.words;
      product.tile[height - 1][product.panel_vectors - 1](tile);
      tile.row += height;
      tile.prefetch += prefetch_bytes;
    }
  }
}

void IntegerWinograd::TransformOutputs(const int32_t* sums, Range tiles,
                                       int64_t panel,
                                       const SumsOutput& output) const {
  const int64_t channel = panel * b_.panel();
  const int64_t height = window_.y.output;
  const int64_t width = window_.x.output;
  for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
    const auto corner = tiles_.CornerOf(tile);
    const int64_t pixel = (corner.image * height + corner.y) * width + corner.x;
    transforms_->output(
        {sums + (tile - tiles.begin) * b_.points() * b_.panel(), b_.panel(),
         channel, std::min(b_.panel(), b_.filters() - channel),
         std::min<int64_t>(b_.side(), height - corner.y),
         std::min<int64_t>(b_.side(), width - corner.x), width,
         static_cast<uint8_t*>(output.data) + pixel * output.stride + channel,
         &output});
  }
}

void IntegerWinograd::Run(const Frame& frame,
                          const IntegerOperands& operands) const {
  auto* const padding = frame.Get<uint8_t>(padding_);
  std::fill_n(padding, b_.channels(), operands.code.zero ^ operands.code.flip);
  const int64_t panels = b_.panels();
  // Each part of a block transforms its inputs again, so none is spare.
  const int64_t needed =
      frame.workers.PartsFor(static_cast<double>(tiles_.count()) *
                                 static_cast<double>(b_.Offset(panels, 0)),
                             1);
  const int64_t parts = std::min(CeilDiv(needed, blocks_), panels);
  frame.workers.ForEach(blocks_ * parts, [&](int64_t item, int thread) {
    auto* const a = reinterpret_cast<int32_t*>(inputs_.Get(frame, thread));
    auto* const sums = reinterpret_cast<int32_t*>(sums_.Get(frame, thread));
    const Range tiles = Part(tiles_.count(), blocks_, item / parts);
    TransformInputs(operands, padding, tiles, a);
    const Range own = Part(panels, parts, item % parts);
    for (int64_t panel = own.begin; panel < own.end; ++panel) {
      Multiply(a, tiles.size(), operands.b + b_.Offset(panel, 0), sums);
      TransformOutputs(sums, tiles, panel, operands.output);
    }
  });
}

}  // namespace nnrt::cpu
