#include "ops/elementwise/choose.h"

#include <optional>

namespace nnrt {

namespace {

bool FitsFirstAxis(const Shape& condition, const Shape& values) {
  return condition.rank() == 1 && values.rank() > 1 &&
         MayEqual(condition[0], values[0]);
}

}  // namespace

absl::Status WhereBuilder::Infer(const OpView& op) const {
  const std::optional<Shape> values = Broadcast(op.shape(1), op.shape(2));
  if (!values) {
    return op.ShapeError(
        2, "a shape that broadcasts with " + op.shape(1).ToString());
  }
  const std::optional<Shape> all = Broadcast(op.shape(0), *values);
  // With a dynamic last axis, only a run tells which of the rules applies.
  if (FitsFirstAxis(op.shape(0), *values) &&
      (!all || values->back() == kDynamic)) {
    return op.Yield(*values);
  }
  if (all) return op.Yield(*all);
  return op.ShapeError(0, "a shape that broadcasts with " + values->ToString());
}

absl::Status SelectBuilder::Infer(const OpView& op) const {
  const std::optional<Shape> values = Merge(op.shape(1), op.shape(2));
  if (!values) return op.CheckShape(2, op.shape(1));
  if (MayEqual(op.input(0).size(), 1) || Merge(op.shape(0), *values) ||
      FitsFirstAxis(op.shape(0), *values)) {
    return op.Yield(*values);
  }
  return op.ShapeError(0,
                       absl::StrCat("shape ", values->ToString(),
                                    ", its first dimension, or one element"));
}

bool ChoosesAlongFirstAxis(const OpView& op) {
  const Shape& shape = op.output().shape;
  return FitsFirstAxis(op.shape(0), shape) &&
         (op.node().type() == OH_NN_OPS_SELECT ||
          !Broadcast(op.shape(0), shape));
}

}  // namespace nnrt
