#include "device/cpu/weights/packed_matrix.h"

#include <cmath>
#include <cstring>

namespace nnrt::cpu {

namespace {

void PackPanel(const Kernels& kernels, const float* from, int64_t depth_stride,
               int64_t column_stride, int64_t depth, int64_t columns,
               float* to) {
  const int64_t width = RoundUp(columns, kernels.lanes);
  if (column_stride == 1) {
    return kernels.pack_rows(from, depth_stride, depth, columns, to, width);
  }
  if (columns < width) std::fill_n(to, depth * width, 0.0F);
  if (depth_stride == 1) {
    return kernels.transpose(from, column_stride, columns, depth, to, width);
  }
  for (int64_t k = 0; k < depth; ++k) {
    for (int64_t i = 0; i < columns; ++i) {
      to[k * width + i] = from[k * depth_stride + i * column_stride];
    }
  }
}

void InterleaveRows(float* panel, int64_t depth, int64_t width) {
  for (int64_t k = 0; k < depth; k += 2, panel += 2 * width) {
    float rows[2 * kMaxPanel];
    std::copy_n(panel, 2 * width, rows);
    for (int64_t i = 0; i < width; ++i) {
      panel[2 * i] = rows[i];
      panel[2 * i + 1] = rows[width + i];
    }
  }
}

// `rows` counts elements, which may each hold several steps of the depth.
template <typename T>
void PackCodes(const NarrowMatrix& weights, const T* from, int64_t rows,
               int64_t columns, T* to, int64_t width) {
  if (columns < width) std::fill_n(to, rows * width, 0);
  const int64_t row_stride = weights.depth_stride();
  const int64_t column_stride = weights.row_stride();
  for (int64_t row = 0; row < rows; ++row, from += row_stride, to += width) {
    if (column_stride == 1) {
      std::copy_n(from, columns, to);
      continue;
    }
    for (int64_t i = 0; i < columns; ++i) to[i] = from[i * column_stride];
  }
}

}  // namespace

PackedMatrix::PackedMatrix(const Kernels& kernels, int64_t depth,
                           int64_t columns, std::optional<Coding> coding)
    : kernels_(&kernels),
      depth_(depth),
      columns_(columns),
      block_depth_(std::min(
          depth,
          RoundUp(CeilDiv(depth, CeilDiv(depth, kMaxBlockDepth)), kMaxLanes))),
      coding_(coding) {
  if (!coding_) return;
  if (coding_->group == 0) coding_->group = depth;
  bits_ = TraitsOf(coding_->format).bits;
  if (TraitsOf(coding_->format).is_scaled) {
    scale_count_ = CeilDiv(depth, coding_->group) * padded_columns();
  }
}

PackedMatrix::PackedMatrix(const Kernels& kernels, const NarrowMatrix& weights)
    : PackedMatrix(kernels, weights.depth(), weights.rows(),
                   Coding{weights.format(), weights.block(),
                          weights.has_zero_points()}) {}

PackedMatrix PackedMatrix::Paired(int64_t run) const {
  const int64_t lanes = kernels_->lanes;
  const int64_t last = columns_ % panel();
  const int64_t halves = CeilDiv(2 * last, lanes);
  // A tile one vector wide waits for its loads and its sums.
  const bool gains =
      kernels_->spares_lanes ? halves % 2 != 0 || halves == 2 : last == lanes;
  PackedMatrix paired = *this;
  // The depth must pay for adding the halves up. Fewer columns go to slim_gemm.
  paired.ends_in_pairs_ = kernels_->paired_gemm[0][1] != nullptr && !coding_ &&
                          gains && run % 2 == 0 &&
                          depth_ >= 16 * CeilDiv(last, lanes) &&
                          columns_ > lanes / 4;
  return paired;
}

size_t PackedMatrix::bytes() const {
  if (scale_count_ == 0) return BytesOf(size());
  return scales_offset() +
         (coding_->has_zero_points ? 2 : 1) * scale_count_ * sizeof(float);
}

NarrowPanels PackedMatrix::PanelsAt(const void* packed, int64_t k,
                                    int64_t column) const {
  const auto* start = static_cast<const std::byte*>(packed);
  const int64_t depth = std::min(block_depth_, depth_ - k);
  const float* scales =
      scale_count_ == 0
          ? nullptr
          : reinterpret_cast<const float*>(start + scales_offset()) + column;
  return {
      .codes = start + BytesOf(Offset(k, column)),
      .width = WidthAt(column),
      .panel_bytes = BytesOf(depth * panel()),
      .panel_columns = panel(),
      .first = k,
      .depth = depth,
      .scales = scales,
      .zero_points = coding_->has_zero_points ? scales + scale_count_ : nullptr,
      .group = coding_->group,
      .group_stride = padded_columns()};
}

void PackedMatrix::Pack(const NarrowMatrix& weights, const void* codes,
                        std::byte* to) const {
  const WeightTraits& traits = TraitsOf(weights.format());
  const int steps = traits.per_element();
  for (int64_t k = 0; k < depth_; k += block_depth_) {
    for (int64_t column = 0; column < columns_; column += panel()) {
      const NarrowPanels place = PanelsAt(to, k, column);
      const auto pack = [&]<typename T>(const T* from) {
        PackCodes(weights,
                  from + k / steps * weights.depth_stride() +
                      column * weights.row_stride(),
                  place.depth / steps, std::min(panel(), columns_ - column),
                  reinterpret_cast<T*>(to + (place.codes - to)), place.width);
      };
      if (traits.element_bytes() == 1) {
        pack(static_cast<const uint8_t*>(codes));
      } else if (traits.element_bytes() == 2) {
        pack(static_cast<const uint16_t*>(codes));
      } else {
        pack(static_cast<const uint32_t*>(codes));
      }
    }
  }
  std::fill(to + BytesOf(size()), to + bytes(), std::byte{0});
  auto* scales = reinterpret_cast<float*>(to + scales_offset());
  for (int64_t group = 0; group < scale_count_ / padded_columns();
       ++group, scales += padded_columns()) {
    for (int64_t i = 0; i < columns_; ++i) {
      scales[i] = weights.Scale(i, group);
      if (coding_->has_zero_points) {
        scales[scale_count_ + i] = weights.ZeroPoint(i, group);
      }
    }
  }
}

void PackedMatrix::Pack(const float* from, int64_t depth_stride,
                        int64_t column_stride, void* to, Range columns) const {
  for (int64_t k = 0; k < depth_; k += block_depth_) {
    const int64_t depth = std::min(block_depth_, depth_ - k);
    for (int64_t column = columns.begin; column < columns.end;
         column += panel()) {
      const int64_t count = std::min(panel(), columns.end - column);
      const float* source = from + k * depth_stride + column * column_stride;
      if (!coding_) {
        float* const place = static_cast<float*>(to) + Offset(k, column);
        PackPanel(*kernels_, source, depth_stride, column_stride, depth, count,
                  place);
        if (ends_in_pairs_ && count < panel()) {
          InterleaveRows(place, depth, RoundUp(count, kernels_->lanes));
        }
        continue;
      }
      constexpr int64_t kSlab = 32;
      float slab[kSlab * kMaxPanel];
      const int64_t width = RoundUp(count, kernels_->lanes);
      for (int64_t done = 0; done < depth; done += kSlab) {
        const int64_t rows = std::min(kSlab, depth - done);
        PackPanel(*kernels_, source + done * depth_stride, depth_stride,
                  column_stride, rows, count, slab);
        kernels_->narrow(
            slab, static_cast<uint16_t*>(to) + Offset(k, column) + done * width,
            rows * width);
      }
    }
  }
}

void PackedMatrix::Scale(const float* from, const float* factors,
                         float* to) const {
  const auto multiply = kernels_->binary[static_cast<int>(BinaryOp::kMul)];
  for (int64_t k = 0; k < depth_; k += block_depth_) {
    const int64_t depth = BlockAround(k).size();
    for (int64_t column = 0; column < columns_; column += panel()) {
      const int64_t width = WidthAt(column);
      int64_t at = Offset(k, column);
      if (!ends_in_pairs_ || column + panel() <= columns_) {
        multiply({from + at, width, 1}, {factors + k, 1, 0}, to + at, depth,
                 width, {});
        continue;
      }
      for (int64_t step = k; step < k + depth; step += 2) {
        const float even = factors[step];
        const float odd = factors[step + 1];
        for (const int64_t end = at + 2 * width; at < end; at += 4) {
          const float four[] = {from[at] * even, from[at + 1] * odd,
                                from[at + 2] * even, from[at + 3] * odd};
          std::memcpy(to + at, four, sizeof four);
        }
      }
    }
  }
}

bool StoresAsHalf(const Target& target, const TensorView& weights) {
  return target.half_weights && weights.data != nullptr &&
         SuitsHalves(absl::MakeConstSpan(weights.As<float>(), weights.size()));
}

}  // namespace nnrt::cpu
