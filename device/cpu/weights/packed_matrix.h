#ifndef NNRT_DEVICE_CPU_WEIGHTS_PACKED_MATRIX_H_
#define NNRT_DEVICE_CPU_WEIGHTS_PACKED_MATRIX_H_

#include <algorithm>
#include <cstdint>
#include <optional>

#include "device/cpu/target.h"
#include "ops/nn/narrow.h"

namespace nnrt::cpu {

inline constexpr int64_t kMaxPanel = int64_t{kMaxLanes} * kMaxTileVectors;
// A tile's six rows of this depth take 18 KiB, and so stay in the L1 cache
// while B streams past them.
inline constexpr int64_t kMaxBlockDepth = 768;

// How a packed matrix keeps its weights narrow.
struct Coding {
  WeightFormat format = WeightFormat::kFloat16;
  // The steps of the depth that share a scale; 0 for all.
  int64_t group = 0;
  bool has_zero_points = false;

  static std::optional<Coding> HalfIf(bool half) {
    return half ? std::optional(Coding()) : std::nullopt;
  }
};

// B [depth, columns] as the tile reads it. The depth is cut into blocks; a
// block holds panels of columns; a panel holds its rows one after another. The
// last panel may be narrower, and is padded with zeros to whole vectors. Any
// scales follow, a row for each group, and then any zero points.
//
// A last panel in pairs has each two rows interleaved. A vector then holds half
// as many columns, so fewer lanes idle, and one load of A serves two steps.
class PackedMatrix {
 public:
  PackedMatrix(const Kernels& kernels, int64_t depth, int64_t columns,
               std::optional<Coding> coding = std::nullopt);
  // The transpose of `weights`.
  PackedMatrix(const Kernels& kernels, const NarrowMatrix& weights);

  // The same, with its last panel in pairs if that is faster. The runs of A
  // must be multiples of `run`.
  PackedMatrix Paired(int64_t run) const;
  // One of float32 whose rows are laid out as these are.
  PackedMatrix WithDepth(int64_t depth) const {
    PackedMatrix other(*kernels_, depth, columns_);
    other.ends_in_pairs_ = ends_in_pairs_;
    return other;
  }
  bool ends_in_pairs() const { return ends_in_pairs_; }

  const Kernels& kernels() const { return *kernels_; }
  int64_t depth() const { return depth_; }
  int64_t columns() const { return columns_; }
  int64_t padded_columns() const { return RoundUp(columns_, kernels_->lanes); }
  int64_t panel() const {
    return int64_t{kernels_->lanes} * kernels_->panel_vectors;
  }
  int64_t block_depth() const { return block_depth_; }
  Range BlockAround(int64_t k) const {
    const int64_t begin = k - k % block_depth_;
    return {begin, std::min(begin + block_depth_, depth_)};
  }
  // None for float32.
  const std::optional<Coding>& coding() const { return coding_; }
  int64_t size() const { return depth_ * padded_columns(); }
  int64_t BytesOf(int64_t weights) const { return weights * bits_ / 8; }
  size_t bytes() const;

  // The weights before the panel that starts at this depth and column.
  int64_t Offset(int64_t k, int64_t column) const {
    return k * padded_columns() + column * std::min(block_depth_, depth_ - k);
  }
  int64_t WidthAt(int64_t column) const {
    return std::min(panel(), padded_columns() - column);
  }
  // Those before any row of a panel, or any even one if it is in pairs.
  int64_t RowOffset(int64_t k, int64_t column) const {
    const int64_t inside = k % block_depth_;
    return Offset(k - inside, column) + inside * WidthAt(column);
  }
  // A panel and those after it, if there is a coding.
  NarrowPanels PanelsAt(const void* packed, int64_t k, int64_t column) const;

  // Packs to float32 or float16 the panels in `columns`, whose start is that of
  // a panel.
  void Pack(const float* from, int64_t depth_stride, int64_t column_stride,
            void* to, Range columns) const;
  void Pack(const float* from, int64_t depth_stride, int64_t column_stride,
            void* to) const {
    Pack(from, depth_stride, column_stride, to, {0, columns_});
  }
  // For the weights that it was made for.
  void Pack(const NarrowMatrix& weights, const void* codes,
            std::byte* to) const;
  // Copies packed float32 weights, with a factor for each step of the depth.
  void Scale(const float* from, const float* factors, float* to) const;

 private:
  int64_t scales_offset() const {
    return RoundUp(BytesOf(size()), sizeof(float));
  }

  const Kernels* kernels_;
  int64_t depth_;
  int64_t columns_;
  int64_t block_depth_;
  std::optional<Coding> coding_;
  bool ends_in_pairs_ = false;
  int bits_ = 32;
  int64_t scale_count_ = 0;
};

// Whether the target stores these weights as float16: it may, and they fit.
bool StoresAsHalf(const Target& target, const TensorView& weights);

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_WEIGHTS_PACKED_MATRIX_H_
