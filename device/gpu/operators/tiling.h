// How product.comp shares out a product.
#ifndef NNRT_DEVICE_GPU_OPERATORS_TILING_H_
#define NNRT_DEVICE_GPU_OPERATORS_TILING_H_

#include <cstdint>

#include "device/gpu/vulkan/adapter.h"

namespace nnrt::gpu {

// A workgroup's part of the result. The shader explains the others.
struct Tile {
  int64_t rows;
  int64_t columns;
  int64_t own_rows;
  int64_t own_columns;
  int64_t slice;
  int64_t teams;
};

struct ProductKind {
  int64_t CountTiles(const Tile& tile) const;

  // With the phases of a transposed convolution.
  int64_t batches;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  // Whether the rows are read four elements at a time.
  bool has_quads;
  bool has_matrices;
};

// Only a depth whose sums would lose their accuracy is cut into more.
inline constexpr int64_t kMostParts = 16;

struct Tiling {
  Tile tile;
  int64_t threads;
  // Several parts of the depth give results of their own, to be added up.
  int64_t parts;
  int64_t part_depth;
};

// The one that is estimated to be the fastest.
absl::StatusOr<Tiling> ChooseTiling(const Adapter& adapter,
                                    const ProductKind& kind);

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_OPERATORS_TILING_H_
