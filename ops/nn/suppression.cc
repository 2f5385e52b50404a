#include "ops/nn/suppression.h"

namespace nnrt {

absl::Status NonMaxSuppressionBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckShape(kBoxes, {kDynamic, kDynamic, 4}));
  const Shape& boxes = op.shape(kBoxes);
  NNRT_RETURN_IF_ERROR(op.CheckShape(kScores, {boxes[0], kDynamic, boxes[1]}));
  for (const Input input : {kMost, kOverlap, kLeastScore}) {
    if (op.has_input(input)) NNRT_RETURN_IF_ERROR(op.CheckOneElement(input));
  }
  return op.Yield({kDynamic, 3});
}

}  // namespace nnrt
