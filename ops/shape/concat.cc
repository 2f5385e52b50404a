#include "ops/shape/concat.h"

#include "ops/shape/extents.h"

namespace nnrt {

absl::Status ConcatBuilder::Infer(const OpView& op) const {
  Shape shape = op.shape(0);
  NNRT_ASSIGN_OR_RETURN(const int axis,
                        NormalizeAxis("axis", attrs().axis, shape.rank()));
  int64_t total = 0;
  for (int i = 0; i < op.num_inputs(); ++i) {
    shape[axis] = kDynamic;
    NNRT_RETURN_IF_ERROR(op.CheckShape(i, shape));
    shape = *Merge(shape, op.shape(i));
    total = total == kDynamic || shape[axis] == kDynamic ? kDynamic
                                                         : total + shape[axis];
  }
  shape[axis] = total;
  return op.Yield(std::move(shape));
}

absl::Status StackBuilder::Infer(const OpView& op) const {
  Shape shape = op.shape(0);
  for (int i = 1; i < op.num_inputs(); ++i) {
    NNRT_RETURN_IF_ERROR(op.CheckShape(i, shape));
    shape = *Merge(shape, op.shape(i));
  }
  return YieldWithAxis(op, attrs().axis, op.num_inputs());
}

}  // namespace nnrt
