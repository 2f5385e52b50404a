#include "ops/elementwise/binary.h"

namespace nnrt {

absl::Status EltwiseBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(CheckInRange("mode", static_cast<int>(attrs().mode), 0,
                                    static_cast<int>(EltwiseMode::kMaximum)));
  return OpBuilder::Infer(op);
}

}  // namespace nnrt
