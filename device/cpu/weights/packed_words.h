// The layout of the weights of integer matrix products.
#ifndef NNRT_DEVICE_CPU_WEIGHTS_PACKED_WORDS_H_
#define NNRT_DEVICE_CPU_WEIGHTS_PACKED_WORDS_H_

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "device/cpu/operators/integer/lowering.h"

namespace nnrt::cpu {

inline constexpr int64_t kWordBytes = sizeof(int32_t);
// Sums of more products could leave 32 bits.
inline constexpr int64_t kMaxIntegerDepth = 1 << 15;

// 8-bit weights [depth, columns] as the model has them.
struct ByteMatrix {
  // Less the zero point, and 0 past the depth.
  int32_t At(const void* data, int64_t k, int64_t column) const {
    if (k >= depth) return 0;
    const ByteCode code =
        CodeOf(type, zero_points[zero_points.size() == 1 ? 0 : column]);
    return (static_cast<const uint8_t*>(
                data)[k * depth_stride + column * column_stride] ^
            code.flip) -
           code.zero;
  }

  // Calls visit(k, At(data, k, column)) down a column.
  template <typename Visit>
  void ForColumn(const void* data, int64_t column, const Visit& visit) const {
    const ByteCode code =
        CodeOf(type, zero_points[column % zero_points.size()]);
    const auto* byte =
        static_cast<const uint8_t*>(data) + column * column_stride;
    // Copies, which the compiler knows that the visit's stores leave alone.
    for (int64_t k = 0, count = depth, stride = depth_stride; k < count; ++k) {
      visit(k, (byte[k * stride] ^ code.flip) - code.zero);
    }
  }

  // From the middle of the type's range.
  int32_t ZeroPoint(int64_t column) const {
    return zero_points[column % zero_points.size()] - LowestByte(type) - 128;
  }
  bool IsCentred() const {
    return std::ranges::all_of(zero_points, [&](int32_t zero) {
      return zero == LowestByte(type) + 128;
    });
  }

  DataType type;
  int64_t depth;
  int64_t columns;
  int64_t depth_stride;
  int64_t column_stride;
  // One, or one per column.
  std::vector<int32_t> zero_points;
};

// The fastest form on this CPU. `data` is null if it comes at run time.
Words ChooseWords(const ByteMatrix& weights, const void* data);

// A convolution's filters may be spread out before they are packed: groups to
// all channels, and each line of the window to whole words. A few filters are
// repeated for the next pixels too, each time `stride` taps further on.
struct Spreading {
  int64_t lines;
  int64_t taps;  // Of a line.
  int64_t groups;
  int64_t line_depth;  // Once spread.
  int64_t pixels = 1;
  int64_t stride = 0;
};

// The weights as panels of words. The columns fall into groups, each with its
// own A; the last panel of a group may be narrower, and is padded with zeros.
// The Rests follow, with room for as many rows as the panels have.
class PackedWords {
 public:
  PackedWords(ByteMatrix weights, int64_t groups, Words form)
      : weights_(std::move(weights)),
        groups_(groups),
        form_(form),
        has_zero_points_(form != Words::kPairs && !weights_.IsCentred()) {}

  PackedWords(const ByteMatrix& filters, const Spreading& spreading,
              Words form);

  const IntegerKernels& kernels() const { return *kernels_; }
  Words form() const { return form_; }
  bool has_zero_points() const { return has_zero_points_; }
  int64_t groups() const { return groups_; }
  int64_t depth() const { return weights_.depth; }
  // Those that one row of the product gives.
  int64_t pixels() const { return spreading_ ? spreading_->pixels : 1; }
  // Of one group.
  int64_t columns() const { return weights_.columns / groups_; }
  int64_t panel() const {
    return int64_t{kernels_->lanes} * kernels_->product(form_).panel_vectors;
  }
  int64_t words() const { return CeilDiv(depth(), ElementsPerWord(form_)); }
  // In words, of the panel that starts at this column of the group.
  int64_t Offset(int64_t group, int64_t column) const {
    return (group * RoundUp(columns(), kernels_->lanes) + column) *
           (words() + head_rows());
  }
  // From that panel on; null unless the form has them.
  Rests RestsAt(const int32_t* packed, int64_t group, int64_t column) const;

  Packing packing() const;

 private:
  // In words.
  struct RestOffsets {
    int64_t starts;
    int64_t words;
    int64_t weights;
    int64_t end;
  };

  int64_t head_rows() const {
    return form_ == Words::kPairs ? 0 : has_zero_points_ ? 2 : 1;
  }
  RestOffsets LocateRests() const;
  std::vector<uint8_t> Spread(const void* from) const;
  template <typename Element>
  void PackPanel(const void* from, int64_t group, int64_t column,
                 int32_t* packed) const;
  void SplitVector(int64_t group, int64_t column, int32_t* packed) const;
  int64_t VectorIndex(int64_t group, int64_t column) const {
    return group * CeilDiv(columns(), kernels_->lanes) +
           column / kernels_->lanes;
  }
  int64_t PanelWidth(int64_t column) const {
    return std::min(panel(), RoundUp(columns() - column, kernels_->lanes));
  }

  const IntegerKernels* kernels_ = &BestIntegerKernels();
  ByteMatrix weights_;
  int64_t groups_;
  Words form_;
  bool has_zero_points_;
  std::optional<Spreading> spreading_;
  int64_t given_depth_ = 0;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_WEIGHTS_PACKED_WORDS_H_
