#include "ops/reduce/reduce.h"

#include <cmath>

namespace nnrt {

float ReduceAttrs::Factor() const {
  constexpr float kLeastCoeff = 1e-5F;  // Below it, `coeff` counts as unset.
  return reduce_to_end && std::abs(coeff) > kLeastCoeff ? coeff : 1;
}

absl::StatusOr<uint32_t> ReducedAxes(const OpView& op) {
  const int rank = op.shape(0).rank();
  const Dims axes = op.input(1).Ints();
  const auto& builder =
      static_cast<const ReduceBuilderBase&>(BuilderOf(op.node()));
  if (!builder.reduction().reduce_to_end || axes.empty()) {
    return AxisMask("axes", axes, rank);
  }
  NNRT_ASSIGN_OR_RETURN(const int first, NormalizeAxis("axes", axes[0], rank));
  return (1U << rank) - (1U << first);
}

absl::Status ReduceBuilderBase::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.ListLength(1).status());
  const Shape& x = op.shape(0);
  const bool keep_dims = reduction().keep_dims;
  if (op.input(1).data == nullptr) {
    return op.Yield(keep_dims ? Shape::Dynamic(x.rank())
                              : Shape::UnknownRank());
  }
  NNRT_ASSIGN_OR_RETURN(const uint32_t reduced, ReducedAxes(op));
  Dims dims;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!HasAxis(reduced, axis)) {
      dims.push_back(x[axis]);
    } else if (keep_dims) {
      dims.push_back(1);
    }
  }
  return op.Yield(Shape(dims));
}

}  // namespace nnrt
