#include "ops/elementwise/unary.h"

namespace nnrt {

absl::Status ExpBuilder::Infer(const OpView& op) const {
  if (attrs().base > 0 || attrs().base == Attrs::kNaturalBase) {
    return op.Yield(op.shape(0));
  }
  return InvalidError("'base': expected -1 or a value above 0, found ",
                      attrs().base);
}

absl::Status ClipBuilder::Infer(const OpView& op) const {
  if (!(attrs().min <= attrs().max)) {
    return InvalidError("expected 'min' <= 'max', found ", attrs().min, " and ",
                        attrs().max);
  }
  return op.Yield(op.shape(0));
}

}  // namespace nnrt
