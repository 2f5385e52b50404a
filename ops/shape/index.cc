#include "ops/shape/index.h"

namespace nnrt {

absl::Status GatherBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckMinRank(0, 1));
  NNRT_RETURN_IF_ERROR(op.CheckOneElement(2));
  const Shape& x = op.shape(0);
  const std::optional<Dims> known = op.KnownInts(2);
  if (!known)
    return op.Yield(Shape::Dynamic(x.rank() - 1 + op.shape(1).rank()));
  NNRT_ASSIGN_OR_RETURN(const int axis,
                        NormalizeAxis("axis", known->front(), x.rank()));
  return op.Yield(
      x.Slice(0, axis).Append(op.shape(1)).Append(x.Slice(axis + 1, x.rank())));
}

absl::Status NonZeroBuilder::Infer(const OpView& op) const {
  // The kernel decides the count.
  return op.Yield({op.shape(0).rank(), kDynamic});
}

}  // namespace nnrt
