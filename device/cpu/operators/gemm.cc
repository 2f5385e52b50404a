#include "device/cpu/operators/gemm.h"

#include <algorithm>
#include <vector>

#include "device/cpu/operators/padding.h"
#include "device/cpu/operators/tiles.h"

namespace nnrt::cpu {

namespace {

// A block of B takes this share of the L2 cache, which also holds the next
// block as it arrives, and the rows of A and C that pass through.
constexpr int64_t kBlocksPerL2 = 4;
constexpr int64_t kMostPaddedTiles = 8;
constexpr size_t kCacheLine = 64;

const NarrowKernels& NarrowKernelsOf(const PackedMatrix& b) {
  return b.kernels().narrow_gemm[static_cast<int>(b.coding()->format)];
}

bool NeedsPadding(const Kernels& kernels, int64_t columns) {
  return !kernels.spares_lanes && columns % kernels.lanes != 0;
}

// Steps through the starts of the rows of A.
class RowCursor {
 public:
  RowCursor(const RowWalk& walk, int64_t row) : walk_(walk), x_(row) {
    if (row < walk.width) return;
    const int64_t line = row / walk.width;
    x_ = row % walk.width;
    y_ = line % walk.height;
    image_ = line / walk.height * walk.image_stride;
  }

  int64_t offset() const {
    return image_ + y_ * walk_.line_stride + x_ * walk_.stride;
  }
  // How many rows from here on are evenly spaced.
  int64_t rows_in_line() const { return walk_.width - x_; }

  // By at most rows_in_line().
  void Advance(int64_t rows) {
    x_ += rows;
    if (x_ < walk_.width) return;
    x_ = 0;
    if (++y_ < walk_.height) return;
    y_ = 0;
    image_ += walk_.image_stride;
  }

 private:
  RowWalk walk_;
  int64_t x_;
  int64_t y_ = 0;
  int64_t image_ = 0;
};

}  // namespace

Gemm::Gemm(const Target& target, const PackedMatrix& b, RowWalk rows,
           absl::Span<const Run> runs)
    : b_(b),
      rows_(rows),
      has_plain_rows_(runs.empty()),
      threads_(target.threads.count),
      floats_per_call_(target.l2_bytes / kBlocksPerL2 /
                       int64_t{sizeof(float)}) {
  const int64_t panel_bytes =
      b.block_depth() * b.panel() * int64_t{sizeof(float)};
  const int64_t panels = CeilDiv(b.columns(), b.panel());
  const int64_t most =
      std::max<int64_t>(target.l2_bytes / kBlocksPerL2 / panel_bytes, 1);
  block_columns_ = CeilDiv(panels, CeilDiv(panels, most)) * b.panel();

  // Lines that follow each other without a gap are one long line.
  if (rows.line_stride != 0 && rows.line_stride == rows.width * rows.stride &&
      rows.image_stride == rows.height * rows.line_stride) {
    rows_ = {rows.stride};
  }

  const Run whole = {0, b.depth()};
  int64_t k = 0;
  for (Run run : runs.empty() ? absl::MakeConstSpan(&whole, 1) : runs) {
    while (run.length > 0) {
      if (k % b.block_depth() == 0) {
        blocks_.push_back({{k, k}, {std::ssize(runs_), std::ssize(runs_)}});
      }
      DepthBlock& block = blocks_.back();
      const int64_t length =
          std::min(run.length, b.block_depth() - block.depth.size());
      if (block.runs.size() > 0 &&
          runs_.back().offset + runs_.back().length == run.offset) {
        runs_.back().length += length;
      } else {
        runs_.push_back({run.offset, length});
        ++block.runs.end;
      }
      block.depth.end = k += length;
      run = {run.offset + length, run.length - length};
    }
  }
  const int64_t lanes = b.kernels().lanes;
  is_slim_ = !has_plain_rows_ && b.columns() <= lanes / 4 &&
             b.depth() >=
                 std::min<int64_t>(b.columns(), 2) * lanes * std::ssize(runs_);
}

// The tile reads and writes whole vectors, so it works on padded copies.
void Gemm::MultiplyPadded(GemmTile& tile, int64_t height, int64_t columns,
                          const Activation& activation) const {
  const Kernels& kernels = b_.kernels();
  const int64_t width = RoundUp(columns, kernels.lanes);
  const int64_t rows = tile.tiles * height;
  float bias[kMaxPanel];
  float sums[kMostPaddedTiles * kMaxTileRows * kMaxPanel];
  if (tile.finish.bias != nullptr) {
    kernels.pack_rows(tile.finish.bias, 0, 1, columns, bias, width);
    tile.finish.bias = bias;
  }
  if (tile.finish.addend != nullptr) {
    kernels.pack_rows(tile.finish.addend, tile.finish.addend_stride, rows,
                      columns, sums, width);
    tile.finish.addend = sums;
    tile.finish.addend_stride = width;
  }
  GemmTile padded = tile;
  padded.c = sums;
  padded.c_stride = width;
  padded.panels = 1;
  kernels.gemm[height - 1][width / kernels.lanes - 1](padded);
  activation.Apply(sums, rows * width);
  if (columns < kernels.lanes / 2) {
    // A call of memcpy for each row would take longer than the product did.
    for (int64_t i = 0; i < columns; ++i) {
      for (int64_t row = 0; row < rows; ++row) {
        tile.c[row * tile.c_stride + i] = sums[row * width + i];
      }
    }
    return;
  }
  for (int64_t row = 0; row < rows; ++row) {
    std::copy_n(sums + row * width, columns, tile.c + row * tile.c_stride);
  }
}

void Gemm::MultiplyPairs(GemmTile& tile, int64_t height,
                         int64_t columns) const {
  const Kernels& kernels = b_.kernels();
  const int64_t lanes = kernels.lanes;
  tile.panels = 1;
  tile.panel_stride = 2 * RoundUp(columns, lanes);
  for (; 2 * columns > 3 * lanes; columns -= lanes) {
    kernels.paired_gemm[height - 1][1](tile);
    tile.b += 2 * lanes;
    tile.c += lanes;
    tile.finish = Shifted(tile.finish, 0, lanes);
    tile.prefetch_step = 0;
  }
  tile.last_lanes = columns > lanes ? columns - lanes : columns;
  kernels.paired_gemm[height - 1][CeilDiv(2 * columns, lanes) - 1](tile);
}

void Gemm::MultiplyTiles(GemmTile& tile, int64_t height, int64_t columns,
                         const Activation& activation) const {
  float* const c = tile.c;
  const Kernels& kernels = b_.kernels();
  if (is_slim_) {
    kernels.slim_gemm[columns - 1](tile, height);
    return activation.Apply(c, tile.tiles * height, columns, tile.c_stride);
  }
  const bool pads = NeedsPadding(kernels, columns);
  const int64_t direct = pads ? columns / b_.panel() * b_.panel() : columns;
  tile.last_lanes = kernels.lanes;
  const auto multiply = [&](auto kernel, int64_t panels) {
    if (panels == 0) return;
    tile.panels = panels;
    kernel(tile);
    const int64_t done = panels * b_.panel();
    columns -= done;
    if (columns <= 0) return;
    tile.b += panels * tile.panel_stride;
    tile.c += done;
    tile.finish = Shifted(tile.finish, 0, done);
    tile.prefetch_step = 0;
  };
  if (height <= kMaxThinRows) {
    const int64_t streams = StreamsOfThinTile(height);
    multiply(kernels.thin_gemm[height - 1],
             columns / b_.panel() / streams * streams);
  }
  multiply(kernels.gemm[height - 1][kernels.panel_vectors - 1],
           columns / b_.panel());
  if (pads) {
    MultiplyPadded(tile, height, columns, activation);
  } else if (columns > 0 && b_.ends_in_pairs()) {
    MultiplyPairs(tile, height, columns);
  } else if (columns > 0) {
    const int64_t vectors = CeilDiv(columns, kernels.lanes);
    tile.last_lanes = columns - (vectors - 1) * kernels.lanes;
    multiply(kernels.gemm[height - 1][vectors - 1], 1);
  }
  if (direct > 0) {
    activation.Apply(c, tile.tiles * height, direct, tile.c_stride);
  }
}

void Gemm::MultiplyBlock(const GemmOperands& operands, const DepthBlock& block,
                         bool last, const float* b, Range rows, Range columns,
                         Prefetch next) const {
  // Later blocks add to what the earlier ones left in C.
  Finish finish = &block == &blocks_.front()
                      ? operands.finish
                      : Finish{nullptr, operands.c, operands.c_stride};
  finish.bounds = last ? operands.finish.bounds : Bounds();

  const EvenTiles tiles(rows.size(), kMaxTileRows);
  // Tiles share a call, while what they read and write stays in the cache.
  const int64_t most_per_call = std::clamp<int64_t>(
      floats_per_call_ / kMaxTileRows / (block.depth.size() + columns.size()),
      1,
      NeedsPadding(b_.kernels(), columns.size()) ? kMostPaddedTiles
                                                 : tiles.count());
  // Each tile draws in its share of the next block, evenly over its own time.
  const size_t share = CeilDiv(next.bytes, tiles.count());
  const auto prefetches_at = [&](int64_t in_four_steps) {
    return static_cast<size_t>(
        std::max<int64_t>(CeilDiv(columns.size(), b_.panel()) *
                              block.depth.size() * in_four_steps / 4,
                          1));
  };
  const int usual =
      4 / DepthPerPrefetch(static_cast<int>(tiles.least_height()));
  const bool adds_prefetches = b_.kernels().lanes == kMaxLanes &&
                               share > prefetches_at(usual) * kCacheLine;
  const size_t prefetches =
      prefetches_at(usual + (adds_prefetches ? kExtraPrefetches : 0));
  const size_t prefetch_step = std::min(CeilDiv(share, prefetches), kCacheLine);

  GemmTile tile = {.runs = runs_.data() + block.runs.begin,
                   .run_count = block.runs.size(),
                   .c_stride = operands.c_stride,
                   .adds_prefetches = adds_prefetches};
  float by_column[kMaxBlockDepth * kMaxLanes / 4];
  const int64_t panel_stride =
      is_slim_ ? block.depth.size()
               : b_.BlockAround(block.depth.begin).size() * b_.panel();
  if (is_slim_) {
    b_.kernels().transpose(b, b_.kernels().lanes, block.depth.size(),
                           columns.size(), by_column, panel_stride);
    b = by_column;
  }
  RowCursor cursor(rows_, rows.begin);
  for (int64_t index = 0, row = rows.begin; index < tiles.count();
       index += tile.tiles) {
    const int64_t height = tiles.Height(index);
    tile.tiles = std::min(most_per_call, tiles.AlikeFrom(index));
    if (tile.tiles * height > cursor.rows_in_line()) {
      tile.tiles = std::max<int64_t>(cursor.rows_in_line() / height, 1);
    }
    for (int64_t r = 0; r < height; ++r) {
      tile.a[r] = operands.a + cursor.offset();
      cursor.Advance(1);
    }
    cursor.Advance((tile.tiles - 1) * height);

    tile.a_step = height * rows_.stride;
    tile.b = b;
    tile.panel_stride = panel_stride;
    tile.c = operands.c + row * operands.c_stride + columns.begin;
    tile.finish = Shifted(finish, row, columns.begin);
    tile.prefetch = next.address + index * share;
    tile.prefetch_step = prefetch_step;
    MultiplyTiles(tile, height, columns.size(),
                  last ? operands.activation : Activation());
    row += tile.tiles * height;
  }
}

void Gemm::SkipPadding(const Window& window, absl::Span<const Run> taps) {
  runs_.clear();
  blocks_.clear();
  for (int64_t k = 0; k < b_.depth(); k = blocks_.back().depth.end) {
    const int64_t tap = k / taps[0].length;
    const int64_t end =
        std::min((tap + 1) * taps[0].length, b_.BlockAround(k).end);
    blocks_.push_back({{k, end},
                       {std::ssize(runs_), std::ssize(runs_) + 1},
                       OutputsWithTap(window.y, tap / window.x.kernel),
                       OutputsWithTap(window.x, tap % window.x.kernel)});
    runs_.push_back({taps[tap].offset + k % taps[0].length, end - k});
  }
  // One that all rows need starts the sums.
  auto* const whole =
      std::ranges::find_if(blocks_, [&](const DepthBlock& block) {
        return block.lines.size() == window.y.output &&
               block.pixels.size() == window.x.output;
      });
  std::rotate(blocks_.begin(), whole, blocks_.end());
}

std::pair<const float*, Prefetch> Gemm::ReadBlock(const GemmOperands& operands,
                                                  const DepthBlock& block,
                                                  Range some, Range columns,
                                                  float* scratch) const {
  const auto address = [&](int64_t offset) {
    return static_cast<const std::byte*>(operands.b) + b_.BytesOf(offset);
  };
  const Range depth = b_.BlockAround(block.depth.begin);
  // Past the end of the matrix lie the weights of the next layer.
  const int64_t next = some.end < columns.end ? b_.Offset(depth.begin, some.end)
                       : depth.end < b_.depth()
                           ? b_.Offset(depth.end, columns.begin)
                       : some.end < b_.columns() ? b_.Offset(0, some.end)
                                                 : b_.size();
  const auto* b = reinterpret_cast<const float*>(
      address(b_.Offset(depth.begin, some.begin)));
  if (b_.coding()) {
    for (int64_t i = some.begin; i < some.end; i += b_.panel()) {
      NarrowKernelsOf(b_).unpack(b_.PanelsAt(operands.b, depth.begin, i),
                                 scratch + (i - some.begin) * depth.size());
    }
    b = scratch;
  }
  const int64_t width = RoundUp(some.size(), b_.kernels().lanes);
  return {b + (block.depth.begin - depth.begin) * std::min(width, b_.panel()),
          {reinterpret_cast<uintptr_t>(address(next)),
           static_cast<size_t>(b_.BytesOf(depth.size() * width))}};
}

void Gemm::Multiply(const GemmOperands& operands, Range rows, Range columns,
                    float* scratch) const {
  if (rows.size() <= 0) return;
  if (skips_padding()) return MultiplyInside(operands, rows, columns, scratch);
  // One tile reads B only once, so it gains nothing from blocks of columns.
  const int64_t width = rows.size() <= kMaxThinRows && !b_.coding()
                            ? columns.size()
                            : block_columns_;
  for (const DepthBlock& block : blocks_) {
    for (int64_t column = columns.begin; column < columns.end;
         column += width) {
      const Range some = {column, std::min(column + width, columns.end)};
      const auto [b, next] = ReadBlock(operands, block, some, columns, scratch);
      const bool looks_ahead = operands.ahead.bytes > 0 &&
                               blocks_.size() == 1 && columns.size() <= width;
      MultiplyBlock(operands, block, &block == &blocks_.back(), b, rows, some,
                    looks_ahead ? operands.ahead : next);
    }
  }
}

void Gemm::MultiplyInside(const GemmOperands& operands, Range rows,
                          Range columns, float* scratch) const {
  const int64_t height = blocks_.front().lines.size();
  const int64_t width = blocks_.front().pixels.size();
  std::vector<Range> pieces;
  for (const DepthBlock& block : blocks_) {
    pieces.clear();
    for (int64_t line = rows.begin / width; line * width < rows.end; ++line) {
      const Range own = {
          std::max(line * width + block.pixels.begin, rows.begin),
          std::min(line * width + block.pixels.end, rows.end)};
      const int64_t y = line % height;
      if (own.size() <= 0 || y < block.lines.begin || y >= block.lines.end) {
        continue;
      }
      if (!pieces.empty() && pieces.back().end == own.begin) {
        pieces.back().end = own.end;
      } else {
        pieces.push_back(own);
      }
    }
    for (Range some = {0, columns.begin};
         !pieces.empty() && some.end < columns.end;) {
      some = {some.end, std::min(some.end + block_columns_, columns.end)};
      // A part of a block starts elsewhere in a narrower panel.
      if (some.size() > b_.panel()) some.end -= some.size() % b_.panel();
      auto [b, next] = ReadBlock(operands, block, some, columns, scratch);
      next.bytes /= pieces.size();
      for (const Range& piece : pieces) {
        MultiplyBlock(operands, block, /*last=*/false, b, piece, some, next);
        next.address += next.bytes;
      }
    }
  }
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    float* const c = operands.c + row * operands.c_stride + columns.begin;
    FinishRow(b_.kernels(), c, {.bounds = operands.finish.bounds},
              operands.activation, c, columns.size());
  }
}

void Gemm::MultiplyThin(const GemmOperands& operands, int64_t rows,
                        Range columns) const {
  constexpr int64_t kStrip = 32 * kMaxPanel;
  const Kernels& kernels = b_.kernels();
  const NarrowKernels& narrow = NarrowKernelsOf(b_);
  const int64_t at_once = StreamsOfThinTile(rows) * b_.panel();
  const int64_t vector_bytes =
      int64_t{kernels.lanes} * TraitsOf(b_.coding()->format).element_bytes();
  alignas(kAlignment) float sums[kMaxThinRows * kStrip];
  for (int64_t first = columns.begin; first < columns.end; first += kStrip) {
    const int64_t count = std::min(kStrip, columns.end - first);
    const int64_t width = RoundUp(count, kernels.lanes);
    std::fill_n(sums, rows * width, 0.0F);
    for (int64_t k = 0; k < b_.depth(); k += b_.block_depth()) {
      // Each stream runs through many panels, and so seldom starts cold.
      const int64_t turns = width / at_once;
      for (int64_t turn = 0; turn < turns; ++turn) {
        NarrowPanels b = b_.PanelsAt(operands.b, k, first + turn * b_.panel());
        b.panel_bytes *= turns;
        b.panel_columns *= turns;
        narrow.panels[rows - 1](operands.a + k, rows_.stride, b,
                                sums + turn * b_.panel(), width);
      }
      for (int64_t done = turns * at_once; done < width;
           done += kernels.lanes) {
        const int64_t inside = done % b_.panel();
        NarrowPanels b = b_.PanelsAt(operands.b, k, first + done - inside);
        b.codes += inside / kernels.lanes * vector_bytes;
        if (b.scales != nullptr) b.scales += inside;
        if (b.zero_points != nullptr) b.zero_points += inside;
        narrow.vector[rows - 1](operands.a + k, rows_.stride, b, sums + done,
                                width);
      }
    }
    for (int64_t row = 0; row < rows; ++row) {
      FinishRow(kernels, sums + row * width,
                Shifted(operands.finish, row, first), operands.activation,
                operands.c + row * operands.c_stride + first, count);
    }
  }
}

void Gemm::MultiplyOnThreads(const GemmOperands& operands, int64_t rows,
                             const Frame& frame,
                             const ThreadScratch& scratch) const {
  // Fetching a weight from memory takes as long as about 8 rows do with it.
  const auto effective_rows = static_cast<double>(std::max<int64_t>(rows, 8));
  const int64_t parts =
      frame.workers.PartsFor(effective_rows * static_cast<double>(b_.size()));
  // Every part reads all of the operand that is not cut, so cut the larger.
  const int64_t tiles = CeilDiv(rows, kMaxTileRows);
  const int64_t panels = CeilDiv(b_.columns(), b_.panel());
  int64_t row_parts = std::min(parts, tiles);
  int64_t column_parts = std::min(parts / row_parts, panels);
  // But rows are worth some rereading of weights that the L3 cache can hold:
  // the next operator then finds its rows on the core that made them.
  constexpr size_t kMostRereadBytes = size_t{12} << 20;
  if (rows >= kLeastRowsPerThread * threads_ &&
      b_.bytes() <= kMostRereadBytes) {
    row_parts =
        std::min(parts, rows / kLeastRowsPerThread / threads_ * threads_);
    column_parts = 1;
  } else if (rows < b_.columns()) {
    column_parts = std::min(parts, panels);
    row_parts = std::min(parts / column_parts, tiles);
  }
  frame.workers.ForEach(
      row_parts * column_parts, [&](int64_t part, int thread) {
        const Range cut = Part(panels, column_parts, part % column_parts);
        const Range columns = {cut.begin * b_.panel(),
                               std::min(cut.end * b_.panel(), b_.columns())};
        // It rounds otherwise, so the choice must not depend on the cut.
        if (rows <= kMaxThinRows && b_.coding() && has_plain_rows_) {
          return MultiplyThin(operands, rows, columns);
        }
        Multiply(operands, Part(rows, row_parts, part / column_parts), columns,
                 scratch.Get(frame, thread));
      });
}

}  // namespace nnrt::cpu
