#include "ops/shape/scatter.h"

#include "ops/shape/index.h"

namespace nnrt {

namespace {

absl::Status CheckElementIndices(const OpView& op, int64_t listed) {
  const Shape& x = op.shape(0);
  NNRT_ASSIGN_OR_RETURN(const int axis,
                        NormalizeAxis("axis", listed, x.rank()));
  NNRT_RETURN_IF_ERROR(op.CheckRank(1, x.rank()));
  for (int i = 0; i < x.rank(); ++i) {
    if (i != axis && x[i] != kDynamic && op.shape(1)[i] > x[i]) {
      return op.ShapeError(1, absl::StrCat("at most ", x[i], " on axis ", i));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status GatherElementsBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(CheckElementIndices(op, attrs().axis));
  return op.Yield(op.shape(1));
}

absl::Status ScatterElementsBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(CheckElementIndices(op, attrs().axis));
  NNRT_RETURN_IF_ERROR(op.CheckShape(2, op.shape(1)));
  return op.Yield(op.shape(0));
}

absl::Status ScatterSlicesBuilder::Infer(const OpView& op) const {
  NNRT_ASSIGN_OR_RETURN(const Shape updates, SlicesShape(op, 1, op.shape(0)));
  NNRT_RETURN_IF_ERROR(op.CheckShape(2, updates));
  return op.Yield(op.shape(0));
}

}  // namespace nnrt
