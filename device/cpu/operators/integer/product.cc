#include "device/cpu/operators/integer/product.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "device/cpu/operators/padding.h"
#include "device/cpu/operators/tiles.h"

namespace nnrt::cpu {

namespace {

// What half of any L1 cache holds.
constexpr int64_t kNearBytes = 16 << 10;

// One line of pixels, each its own window.
Window Pointwise(int64_t pixels) {
  return {{.input = 1, .output = 1}, {.input = pixels, .output = pixels}};
}

bool IsPointwise(const WindowAxis& axis) {
  return axis.kernel == 1 && axis.stride == 1 && axis.before == 0 &&
         axis.input == axis.output;
}

}  // namespace

IntegerProduct::IntegerProduct(Planner& planner, const PackedWords& b,
                               int64_t rows)
    : IntegerProduct(planner, b, Pointwise(rows), rows, b.depth()) {}

IntegerProduct::IntegerProduct(Planner& planner, PackedWords b,
                               const Window& window, int64_t rows,
                               int64_t channels)
    : b_(std::move(b)),
      kernels_(&b_.kernels().product(b_.form())),
      window_(IsPointwise(window.y) && IsPointwise(window.x) ? Pointwise(rows)
                                                             : window),
      rows_(rows),
      channels_(channels),
      a_stride_(b_.words() + (b_.has_zero_points() ? 1 : 0)) {
  // Rows a multiple of 1 KiB apart would crowd a few sets of the cache.
  if (a_stride_ % 256 == 0) a_stride_ += 16;
  const int64_t column_bytes = b_.Offset(0, 1) * kWordBytes;
  block_columns_ =
      std::max<int64_t>(kNearBytes / column_bytes / b_.panel(), 1) * b_.panel();
  // Weights that the L2 cache cannot keep are read as few times as it allows.
  const int64_t l2_bytes = planner.target().l2_bytes;
  const int64_t a_bytes =
      column_bytes * b_.columns() <= l2_bytes / 2 ? kNearBytes : l2_bytes / 2;
  constexpr int64_t kFewestTiles = 4;
  constexpr int64_t kMostTiles = 40;
  block_rows_ =
      kIntegerTileRows *
      std::clamp(a_bytes / (a_stride_ * kWordBytes * kIntegerTileRows),
                 kFewestTiles, kMostTiles);
  PlanPatches(planner);
  if (patch_lines_ > 0 || PlanInside(planner)) return;
  scratch_ = planner.ScratchPerThread(std::min(block_rows_, rows) * a_stride_);
}

bool IntegerProduct::MayReadWindows(const PackedWords& b, int64_t dilation) {
  constexpr int64_t kMostColumns = 128;
  return b.form() == Words::kQuads && !b.has_zero_points() && b.groups() == 1 &&
         b.columns() <= kMostColumns && dilation == 1;
}

void IntegerProduct::PlanPatches(Planner& planner) {
  const WindowAxis& y = window_.y;
  const WindowAxis& x = window_.x;
  const int64_t line_depth = b_.depth() / y.kernel;
  // A tile ends with its line, which costs less than staging short runs does. A
  // large stride would skip most of a patch.
  const int64_t least_width = line_depth <= 16     ? 4
                              : b_.columns() <= 32 ? 12
                                                   : 24;
  const bool pays = y.kernel > 1 && x.output >= least_width &&
                    y.stride <= y.kernel && x.stride <= x.kernel &&
                    y.dilation == 1;
  if (!MayReadWindows(b_, x.dilation) || line_depth % kWordBytes != 0 ||
      !pays) {
    return;
  }
  constexpr int64_t kMostPixels = 40 * kIntegerTileRows;
  constexpr int64_t kFewestPatches = 4;
  patch_pixels_ = CeilDiv(x.output, CeilDiv(x.output, kMostPixels));
  patch_stride_ = ((patch_pixels_ - 1) * x.stride + x.kernel) * channels_;
  patch_lines_ = std::clamp<int64_t>(
      (kNearBytes / patch_stride_ - y.kernel) / y.stride + 1, 1,
      CeilDiv(y.output, kFewestPatches));
  // The last run may end in part of a word.
  scratch_ = planner.ScratchPerThread(
      ((patch_lines_ - 1) * y.stride + y.kernel) * patch_stride_ / kWordBytes +
      2);
}

void IntegerProduct::StagePatch(const IntegerOperands& operands, int64_t image,
                                Range lines, Range pixels,
                                std::byte* to) const {
  const WindowAxis& y = window_.y;
  const WindowAxis& x = window_.x;
  const auto inside = [](const WindowAxis& axis, Range outputs) {
    const int64_t end = axis.Position(outputs.end - 1, axis.kernel);
    return Range{std::max<int64_t>(axis.Position(outputs.begin, 0), 0),
                 std::min(end, axis.input)};
  };
  const int32_t zero = StagedZero(operands.code);
  std::memset(to, zero,
              ((lines.size() - 1) * y.stride + y.kernel) * patch_stride_);
  const Range down = inside(y, lines);
  const Range across = inside(x, pixels);
  if (down.size() <= 0 || across.size() <= 0) return;
  kernels_->stage(
      {operands.a + ((image * y.input + down.begin) * x.input + across.begin) *
                        channels_,
       x.input * channels_, down.size(), across.size() * channels_,
       to + (down.begin - y.Position(lines.begin, 0)) * patch_stride_ +
           (across.begin - x.Position(pixels.begin, 0)) * channels_,
       patch_stride_},
      {operands.code.flip, operands.code.zero - zero});
}

void IntegerProduct::RunPatches(const Frame& frame,
                                const IntegerOperands& operands) const {
  const WindowAxis& y = window_.y;
  const WindowAxis& x = window_.x;
  const int64_t down = CeilDiv(y.output, patch_lines_);
  const int64_t across = CeilDiv(x.output, patch_pixels_);
  frame.workers.ForRanges(
      rows_ / (y.output * x.output) * down * across,
      patch_lines_ * patch_pixels_ *
          (b_.Offset(1, 0) + 2 * kMoveCost * b_.columns()),
      [&](Range items, int thread) {
        auto* const patch =
            reinterpret_cast<std::byte*>(scratch_.Get(frame, thread));
        for (int64_t item = items.begin; item < items.end; ++item) {
          const int64_t image = item / (down * across);
          const Range lines = Part(y.output, down, item / across % down);
          const Range pixels = Part(x.output, across, item % across);
          StagePatch(operands, image, lines, pixels, patch);
          const int64_t first = (image * y.output + lines.begin) * x.output;
          Multiply(operands, 0, {first + pixels.begin, first + pixels.end},
                   {0, b_.columns()},
                   TileFor(operands, reinterpret_cast<const int32_t*>(patch)),
                   lines.size());
        }
      });
}

int32_t IntegerProduct::StagedZero(ByteCode code) const {
  return b_.form() == Words::kPairs ? 0 : code.zero - kernels_->origin;
}

// Whether staging would only copy.
bool IntegerProduct::ReadsInPlace(const IntegerOperands& operands) const {
  return b_.form() != Words::kPairs && b_.groups() == 1 &&
         IsPointwise(window_.y) && IsPointwise(window_.x) &&
         a_stride_ * kWordBytes == b_.depth() &&
         operands.code.flip == kernels_->origin &&
         reinterpret_cast<uintptr_t>(operands.a) % kWordBytes == 0;
}

void IntegerProduct::Stage(const IntegerOperands& operands, int64_t group,
                           Range rows, std::byte* to) const {
  const WindowAxis& y = window_.y;
  const WindowAxis& x = window_.x;
  const int64_t channels = channels_;
  const int64_t depth = channels / b_.groups();
  const int64_t tap_bytes = depth * kWordBytes / ElementsPerWord(b_.form());
  const int64_t line_bytes = b_.depth() / y.kernel * tap_bytes / depth;
  const int64_t row_bytes = a_stride_ * kWordBytes;
  if (operands.row_zeros != nullptr && b_.form() == Words::kPairs) {
    const int32_t flip = operands.code.flip;
    for (int64_t row = rows.begin; row < rows.end; ++row, to += row_bytes) {
      kernels_->stage({operands.a + row * depth, 0, 1, depth, to, 0},
                      {flip, operands.row_zeros[row] ^ flip});
    }
    return;
  }
  const int32_t zero = StagedZero(operands.code);
  const ByteCode code = {operands.code.flip, operands.code.zero - zero};
  // Neighbouring taps are one run where they are neighbours in the input too.
  const bool joined = x.dilation == 1 && b_.groups() == 1;
  for (int64_t row = rows.begin; row < rows.end;) {
    const int64_t line = row / x.output;
    const int64_t start = row % x.output;
    const Range pixels = {start, std::min(x.output, start + rows.end - row)};
    const Range inner = OutputsInside(x, pixels);
    for (int64_t ky = 0; ky < y.kernel; ++ky) {
      const auto place = [&](int64_t pixel, int64_t tap) {
        return to + (pixel - start) * row_bytes + ky * line_bytes +
               tap * tap_bytes;
      };
      const int64_t input_y = y.Position(line % y.output, ky);
      const int64_t first = (line / y.output * y.input + input_y) * x.input;
      const auto copy = [&](Range part, Taps taps) {
        const int64_t step = joined ? taps.count() : 1;
        for (int64_t tap = taps.begin; tap < taps.end && part.size() > 0;
             tap += step) {
          kernels_->stage(
              {operands.a + (first + x.Position(part.begin, tap)) * channels +
                   group * depth,
               x.stride * channels, part.size(), step * depth,
               place(part.begin, tap), row_bytes},
              code);
        }
      };
      const auto pad = [&](Range part) {
        for (int64_t pixel = part.begin; pixel < part.end; ++pixel) {
          std::memset(place(pixel, 0), zero, x.kernel * tap_bytes);
          if (y.IsInside(input_y)) {
            copy({pixel, pixel + 1}, x.TapsInside(pixel));
          }
        }
      };
      if (y.IsInside(input_y)) {
        pad({pixels.begin, inner.begin});
        copy(inner, {0, x.kernel});
        pad({inner.end, pixels.end});
      } else {
        pad(pixels);
      }
    }
    row += pixels.size();
    to += pixels.size() * row_bytes;
  }
}

// What follows the depth in a row's last word meets weights of zero.
IntegerTile IntegerProduct::TileFor(const IntegerOperands& operands,
                                    const int32_t* a) const {
  IntegerTile tile = {.a = a,
                      .a_stride = a_stride_ * kWordBytes,
                      .words = b_.words(),
                      .a_zero = StagedZero(operands.code),
                      .has_zero_points = b_.has_zero_points()};
  if (patch_lines_ > 0) {
    tile.a_stride = window_.x.stride * channels_;
    tile.runs = window_.y.kernel;
    tile.words /= tile.runs;
    tile.run_stride = patch_stride_;
  }
  if (operands.row_zeros != nullptr && b_.form() != Words::kPairs) {
    tile.a_zero = 0;
    tile.row_zeros = operands.row_zeros;
    tile.row_zero_flip = operands.code.flip;
  }
  return tile;
}

void IntegerProduct::Multiply(const IntegerOperands& operands, int64_t group,
                              Range rows, Range columns, IntegerTile tile,
                              int64_t lines) const {
  const int64_t lanes = b_.kernels().lanes;
  const int64_t panel = b_.panel();
  const EvenTiles tiles(rows.size(), kIntegerTileRows);
  const int64_t origin = group * b_.columns();
  const int32_t* const a = tile.a;
  tile.output = &operands.output;
  tile.column_end = origin + columns.end;
  const int64_t column_words = b_.Offset(0, 1);
  // The next block of weights is drawn in while the tiles work on this one.
  const int64_t prefetch_bytes =
      block_columns_ * column_words * kWordBytes / (tiles.count() * lines);
  tile.prefetch_step =
      tile.some != nullptr ? 0 : PrefetchStep(panel, tiles.count() * lines);
  for (int64_t column = columns.begin; column < columns.end;
       column += block_columns_) {
    const int64_t vectors =
        CeilDiv(std::min(block_columns_, columns.end - column), lanes);
    const int64_t panels = vectors / kernels_->panel_vectors;
    const int32_t* const b = operands.b + b_.Offset(group, column);
    tile.prefetch = reinterpret_cast<uintptr_t>(b) +
                    block_columns_ * column_words * kWordBytes;
    const Rests rests = b_.RestsAt(operands.b, group, column);
    const int64_t rest = vectors % kernels_->panel_vectors;
    for (int64_t line = 0; line < lines; ++line) {
      const auto* next = reinterpret_cast<const std::byte*>(a) +
                         line * window_.y.stride * patch_stride_;
      tile.row = rows.begin + line * window_.x.output;
      for (int64_t index = 0; index < tiles.count(); index += tile.tiles) {
        const int64_t height = tiles.Height(index);
        tile.tiles = tiles.AlikeFrom(index);
        tile.a = reinterpret_cast<const int32_t*>(next);
        next += tile.tiles * height * tile.a_stride;
        const auto run = [&](int64_t first, int64_t count, int64_t width) {
          tile.b = b + first * column_words;
          tile.column = origin + column + first;
          tile.panels = count;
          tile.rests = rests;
          if (first > 0 && rests.starts != nullptr) {
            tile.rests.starts += panels * kernels_->panel_vectors;
          }
          kernels_->tile[height - 1][width - 1](tile);
        };
        if (panels > 0) run(0, panels, kernels_->panel_vectors);
        if (rest > 0) run(panels * panel, 1, rest);
        tile.row += tile.tiles * height;
        tile.prefetch += tile.tiles * prefetch_bytes;
      }
    }
  }
  if (operands.activation.kernel == nullptr) return;
  const int64_t stride = operands.output.stride;
  for (int64_t line = 0; line < lines; ++line) {
    operands.activation.Apply(
        static_cast<float*>(operands.output.data) +
            (rows.begin + line * window_.x.output) * stride + origin +
            columns.begin,
        rows.size(), columns.size(), stride);
  }
}

void IntegerProduct::Run(const Frame& frame,
                         const IntegerOperands& operands) const {
  if (patch_lines_ > 0) return RunPatches(frame, operands);
  if (!tap_sums_.is_null()) return RunInside(frame, operands);
  // Whole tiles are shared out, so that only the last can be short.
  const int64_t tiles = CeilDiv(rows_, kIntegerTileRows);
  int64_t row_parts = CeilDiv(rows_, block_rows_);
  const int64_t panels = CeilDiv(b_.columns(), b_.panel());
  // A part stages its rows for itself, which a few panels must pay for.
  constexpr int64_t kFewestPanels = 4;
  const double work = static_cast<double>(rows_) *
                      static_cast<double>(b_.Offset(b_.groups(), 0));
  const int64_t wanted = frame.workers.PartsFor(work);
  const int64_t column_parts = std::min(
      CeilDiv(wanted, row_parts * b_.groups()), CeilDiv(panels, kFewestPanels));
  // Each further part of the rows reads the weights again, so there are only
  // as many as keep the threads equally busy.
  const int64_t needed = frame.workers.PartsFor(work, 1);
  const int64_t others = column_parts * b_.groups();
  if (row_parts * others < 2 * wanted) {
    row_parts =
        std::min(tiles, RoundUp(row_parts, needed / std::gcd(needed, others)));
  }
  const int64_t blocks = row_parts * b_.groups();
  const int64_t cost =
      CeilDiv(rows_, row_parts) * b_.Offset(1, 0) / column_parts;
  const bool in_place = ReadsInPlace(operands);
  frame.workers.ForRanges(
      blocks * column_parts, cost, [&](Range items, int thread) {
        auto* const a = reinterpret_cast<int32_t*>(scratch_.Get(frame, thread));
        for (int64_t item = items.begin; item < items.end; ++item) {
          const int64_t block = item / column_parts;
          const int64_t group = block % b_.groups();
          const auto scaled = [](Range range, int64_t unit, int64_t end) {
            return Range{range.begin * unit, std::min(range.end * unit, end)};
          };
          const Range rows = scaled(Part(tiles, row_parts, block / b_.groups()),
                                    kIntegerTileRows, rows_);
          if (!in_place && (item == items.begin || item % column_parts == 0)) {
            Stage(operands, group, rows, reinterpret_cast<std::byte*>(a));
            if (b_.has_zero_points()) {
              kernels_->append_sums(a, a_stride_, rows.size(), b_.depth(),
                                    StagedZero(operands.code));
            }
          }
          const Range columns =
              scaled(Part(panels, column_parts, item % column_parts),
                     b_.panel(), b_.columns());
          Multiply(
              operands, group, rows, columns,
              TileFor(operands,
                      in_place ? reinterpret_cast<const int32_t*>(operands.a) +
                                     rows.begin * a_stride_
                               : a));
        }
      });
}

}  // namespace nnrt::cpu
