#include "device/cpu/weights/narrow_filters.h"

#include <utility>
#include <vector>

namespace nnrt::cpu {

namespace {

class Filters {
 public:
  explicit Filters(const TensorView& weights)
      : format_(CodingOfFilters(weights)->format),
        count_(weights.shape[0]),
        depth_(weights.shape.Product(1, 4)),
        scales_(count_),
        zero_points_(count_) {
    const Quantization* entries = weights.quantization;
    for (int64_t i = 0; entries != nullptr && i < count_; ++i) {
      const int64_t entry = entries->per_channel() ? i : 0;
      scales_[i] = static_cast<float>(entries->scales[entry]);
      zero_points_[i] = static_cast<float>(entries->zero_points[entry]);
    }
  }

  int64_t count() const { return count_; }
  int64_t depth() const { return depth_; }
  const void* CodesOf(const void* codes, int64_t filter) const {
    return static_cast<const std::byte*>(codes) +
           filter * depth_ * TraitsOf(format_).element_bytes();
  }
  NarrowMatrix Rows(const void* codes, int64_t first, int64_t rows) const {
    return {format_,         rows,
            depth_,          CodesOf(codes, first),
            &scales_[first], &zero_points_[first]};
  }

 private:
  WeightFormat format_;
  int64_t count_;
  int64_t depth_;
  std::vector<float> scales_;
  std::vector<float> zero_points_;
};

// Tensors may share their bytes and not their scales.
int64_t IdentityOfScales(const TensorView& weights) {
  return reinterpret_cast<intptr_t>(weights.quantization);
}

}  // namespace

std::optional<Coding> CodingOfFilters(const TensorView& weights) {
  if (weights.quantization == nullptr) {
    return Coding::HalfIf(weights.type == DataType::kFloat16);
  }
  return Coding{.format = weights.type == DataType::kInt8
                              ? WeightFormat::kInt8
                              : WeightFormat::kUint8,
                .has_zero_points = true};
}

Packing NarrowFilterPacking(const Target& target, const TensorView& weights,
                            int64_t groups) {
  Filters filters(weights);
  const PackedMatrix packed(*target.kernels, filters.depth(),
                            filters.count() / groups, CodingOfFilters(weights));
  return {packed.bytes() * groups,
          0,
          [=, filters = std::move(filters)](const void* codes, std::byte* to) {
            for (int64_t group = 0; group < groups; ++group) {
              const int64_t first = group * packed.columns();
              packed.Pack(filters.Rows(codes, first, packed.columns()),
                          filters.CodesOf(codes, first),
                          to + group * packed.bytes());
            }
            return absl::OkStatus();
          },
          {groups, IdentityOfScales(weights)}};
}

Packing Widening(const TensorView& weights, Packing packing) {
  if (!CodingOfFilters(weights)) return packing;
  packing.details.push_back(IdentityOfScales(weights));
  packing.pack = [filters = Filters(weights), pack = std::move(packing.pack)](
                     const void* codes, std::byte* to) {
    Block wide;
    NNRT_RETURN_IF_ERROR(
        wide.Reserve(filters.count() * filters.depth() * sizeof(float)));
    auto* const floats = reinterpret_cast<float*>(wide.data());
    const NarrowMatrix rows = filters.Rows(codes, 0, filters.count());
    for (int64_t i = 0; i < filters.count(); ++i) {
      rows.DecodeRow(i, floats + i * filters.depth());
    }
    return pack(floats, to);
  };
  return packing;
}

}  // namespace nnrt::cpu
