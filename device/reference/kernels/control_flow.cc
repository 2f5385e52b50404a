#include "ops/control/control_flow.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "device/reference/filler.h"
#include "device/reference/kernels/families.h"

namespace nnrt::reference {

namespace {

absl::Status If(const KernelContext& op) {
  const int branch = op.input(0).Int(0) != 0 ? 0 : 1;
  return op.environment().RunSubgraph(op.node(), branch, op.inputs().subspan(1),
                                      op.results());
}

absl::Status AssertionError(const TensorView& data, int64_t wanted) {
  constexpr int64_t kMostShown = 100;
  std::string message = "the condition is false";
  for (int64_t i = 0; i < std::min({wanted, data.size(), kMostShown}); ++i) {
    absl::StrAppend(&message, i == 0 ? "; the data starts with " : ", ");
    absl::StrAppend(&message, IsFloat(data.type) ? absl::StrCat(data.Real(i))
                                                 : absl::StrCat(data.Int(i)));
  }
  return WithReturnCode(absl::FailedPreconditionError(message), OH_NN_FAILED);
}

absl::Status Assert(const KernelContext& op) {
  const int condition = AssertBuilder::ConditionInput(op);
  const TensorView& data = op.input(1 - condition);
  if (op.input(condition).Int(0) == 0) {
    return AssertionError(data, op.attrs<AssertAttrs>().summarize);
  }
  // The views may be FLOAT32 stand-ins for quantised tensors.
  const Tensor& stored = op.graph().tensors[op.node().inputs[1 - condition]];
  const TensorView& y = op.output();
  if (stored.type == op.declared().type && data.type == y.type &&
      data.shape == y.shape) {
    std::memcpy(y.data, data.data, y.bytes());
  } else {
    Filler(1, y).Fill(y);
  }
  return absl::OkStatus();
}

constexpr Kernel kKernels[] = {
    {kOpIf, Domain::kRaw, If},
    {OH_NN_OPS_ASSERT, Domain::kBytes, Assert},
};

}  // namespace

Kernels ControlFlowKernels() { return kKernels; }

}  // namespace nnrt::reference
