#include "ops/elementwise/unary.h"

namespace nnrt {

absl::Status ClipBuilder::Infer(const OpView& op) const {
  if (!(attrs().min <= attrs().max)) {
    return InvalidError("expected 'min' <= 'max', found ", attrs().min, " and ",
                        attrs().max);
  }
  return op.Yield(op.shape(0));
}

}  // namespace nnrt
