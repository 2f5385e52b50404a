#include "ops/shape/generate.h"

namespace nnrt {

absl::Status ShapeBuilder::Infer(const OpView& op) const {
  return op.Yield({op.shape(0).has_rank() ? op.shape(0).rank() : kDynamic});
}

}  // namespace nnrt
