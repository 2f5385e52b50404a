// How the float and the integer kernels cut their outputs into tiles.
#ifndef NNRT_DEVICE_CPU_OPERATORS_TILES_H_
#define NNRT_DEVICE_CPU_OPERATORS_TILES_H_

#include <cstdint>

#include "graph/buffer.h"
#include "ops/nn/window.h"

namespace nnrt::cpu {

// The fewest register tiles that cover some rows, the taller ones first. Their
// heights differ by at most one: a tile of a row or two would leave the
// multipliers idle.
class EvenTiles {
 public:
  EvenTiles(int64_t rows, int64_t most_height)
      : count_(CeilDiv(rows, most_height)),
        least_height_(rows / count_),
        taller_(rows % count_) {}

  int64_t count() const { return count_; }
  int64_t least_height() const { return least_height_; }
  int64_t Height(int64_t tile) const {
    return tile < taller_ ? least_height_ + 1 : least_height_;
  }
  // How many tiles from this one on have its height.
  int64_t AlikeFrom(int64_t tile) const {
    return (tile < taller_ ? taller_ : count_) - tile;
  }

 private:
  int64_t count_;
  int64_t least_height_;
  int64_t taller_;
};

// The squares of outputs of a Winograd convolution, image by image and row by
// row. Those at the bottom and on the right may hang over the edge.
class SquareTiles {
 public:
  // A tile's first output.
  struct Corner {
    int64_t image;
    int64_t y;
    int64_t x;
  };

  SquareTiles(int64_t batch, const Window& window, int64_t side)
      : side_(side),
        across_(CeilDiv(window.x.output, side)),
        down_(CeilDiv(window.y.output, side)),
        count_(batch * down_ * across_) {}

  int64_t count() const { return count_; }
  Corner CornerOf(int64_t tile) const {
    const int64_t row = tile / across_;
    return {row / down_, row % down_ * side_, tile % across_ * side_};
  }

 private:
  int64_t side_;
  int64_t across_;
  int64_t down_;
  int64_t count_;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_TILES_H_
