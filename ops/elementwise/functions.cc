#include "ops/elementwise/functions.h"

namespace nnrt {

absl::Status BitwiseBuilder::Infer(const OpView& op) const {
  if (op.input(0).quantization != nullptr ||
      op.input(1).quantization != nullptr ||
      op.output().quantization != nullptr) {
    return InvalidError("its operands cannot be quantised");
  }
  return OpBuilder::Infer(op);
}

absl::Status BitCastBuilder::Infer(const OpView& op) const {
  const DataType from = op.input(0).type;
  if (SizeOf(from) == SizeOf(op.output().type)) return op.Yield(op.shape(0));
  return op.OutputError(0, absl::StrCat("a type of the size of ", Name(from)),
                        Name(op.output().type));
}

}  // namespace nnrt
