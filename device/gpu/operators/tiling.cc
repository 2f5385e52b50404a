#include "device/gpu/operators/tiling.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "absl/strings/numbers.h"
#include "absl/types/span.h"
#include "graph/buffer.h"

namespace nnrt::gpu {

namespace {

constexpr Tile kPlainTiles[] = {
    {128, 64, 8, 4, 16, 1}, {64, 64, 8, 4, 16, 1}, {64, 32, 8, 4, 64, 4},
    {64, 32, 4, 4, 16, 1},  {32, 32, 4, 4, 32, 2}, {32, 32, 4, 4, 16, 1},
    {16, 32, 4, 4, 128, 8}, {16, 32, 4, 4, 64, 4}, {16, 16, 2, 4, 128, 8},
    {128, 16, 4, 4, 16, 1}, {128, 8, 4, 4, 16, 1}, {128, 4, 2, 4, 16, 1}};
constexpr Tile kMatrixTiles[] = {
    {128, 128, 64, 32, 64, 1}, {128, 64, 32, 32, 32, 1},
    {64, 64, 32, 32, 128, 2},  {64, 64, 32, 32, 64, 1},
    {64, 32, 32, 16, 32, 1},   {32, 32, 32, 32, 256, 8},
    {32, 32, 16, 32, 128, 4},  {32, 32, 16, 16, 64, 2},
    {32, 32, 16, 16, 32, 1},   {16, 16, 16, 16, 256, 8}};

int64_t CountSums(const Tile& tile) {
  return tile.rows * tile.columns * tile.teams;
}

// How many such workgroups a core has room for.
int64_t CountResident(const Adapter& adapter, const ProductKind& kind,
                      const Tiling& tiling) {
  constexpr int64_t kRegisters = 1 << 16;
  // A phone's GPU has few registers for each thread.
  constexpr int64_t kMostSums = 32;
  const Tile& tile = tiling.tile;
  if (tiling.threads > adapter.most_threads() ||
      (!adapter.is_discrete() &&
       CountSums(tile) > kMostSums * tiling.threads)) {
    return 0;
  }
  const int64_t lines = tile.rows + tile.columns;
  const int64_t slice_bytes = kind.has_matrices ? 2 * lines * (tile.slice + 8)
                                                : 4 * (lines + 4) * tile.slice;
  return std::min(adapter.limits().maxComputeSharedMemorySize / slice_bytes,
                  kRegisters / (64 * tiling.threads + CountSums(tile)));
}

// In microseconds. The factors are a least-squares fit to the time of each tile
// on each product of the networks in bench/gpu_networks.py, on an H100.
double Estimate(const Adapter& adapter, const ProductKind& kind,
                const Tiling& tiling, int64_t resident) {
  const Tile& tile = tiling.tile;
  const int64_t groups =
      CeilDiv(kind.CountTiles(tile) * tiling.parts, adapter.cores);
  const int64_t turns = CeilDiv(tiling.part_depth, tile.slice);
  const double multiply = (kind.has_matrices ? 0.59e-6 : 5.5e-6) +
                          2.4e-6 / tile.own_rows + 2.4e-6 / tile.own_columns;
  const double step =
      multiply * tile.rows * tile.columns +
      20e-6 * (tile.rows * (kind.has_quads ? 1 : 8) + tile.columns);
  const double working =
      groups * (turns * tile.slice * step + 190e-6 * CountSums(tile));
  const double waiting = CeilDiv(groups, resident) * (0.5 * turns + 0.4);
  const double adding = 3.3 + 110e-6 * kind.batches * kind.rows * kind.columns *
                                  tiling.parts / adapter.cores;
  return std::hypot(working, waiting) + (tiling.parts > 1 ? adding : 0);
}

}  // namespace

int64_t ProductKind::CountTiles(const Tile& tile) const {
  return batches * CeilDiv(rows, tile.rows) * CeilDiv(columns, tile.columns);
}

absl::StatusOr<Tiling> ChooseTiling(const Adapter& adapter,
                                    const ProductKind& kind) {
  // A longer sum would not stay accurate.
  constexpr int64_t kMostDepth = 1 << 14;
  absl::Span<const Tile> tiles = kPlainTiles;
  if (kind.has_matrices) tiles = kMatrixTiles;
  if (const char* forced = std::getenv("NNRT_VULKAN_TILE")) {
    size_t index = 0;
    if (!absl::SimpleAtoi(forced, &index) || index >= tiles.size()) {
      return UnsupportedError("NNRT_VULKAN_TILE must be from 0 to ",
                              tiles.size() - 1);
    }
    tiles = tiles.subspan(index, 1);
  }
  const int64_t depth = std::max<int64_t>(kind.depth, 1);
  const int64_t room =
      std::max<int64_t>(adapter.most_bytes() / sizeof(float) /
                            (kind.batches * kind.rows * kind.columns),
                        1);
  const int64_t fewest = std::min(CeilDiv(depth, kMostDepth), room);
  const int64_t most = std::max(fewest, std::min(kMostParts, room));
  absl::StatusOr<Tiling> best = UnsupportedError("no tile suits the GPU");
  double least = INFINITY;
  for (const Tile& tile : tiles) {
    const int64_t threads = CountSums(tile) / tile.own_rows / tile.own_columns *
                            (kind.has_matrices ? adapter.subgroup_size : 1);
    const int64_t resident = CountResident(adapter, kind, {tile, threads});
    for (int64_t parts = fewest; resident > 0 && parts <= most; ++parts) {
      const int64_t part_depth = RoundUp(CeilDiv(depth, parts), tile.slice);
      const Tiling tiling = {tile, threads, CeilDiv(depth, part_depth),
                             part_depth};
      if (const double time = Estimate(adapter, kind, tiling, resident);
          time < least) {
        best = tiling;
        least = time;
      }
    }
  }
  return best;
}

}  // namespace nnrt::gpu
