#include "ops/control/control_flow.h"

#include "device/reference/kernels/families.h"

namespace nnrt::reference {

namespace {

absl::Status If(const KernelContext& op) {
  const int branch = op.input(0).Int(0) != 0 ? 0 : 1;
  return op.environment().RunSubgraph(op.node(), branch, op.inputs().subspan(1),
                                      op.results());
}

constexpr Kernel kKernels[] = {{kOpIf, Domain::kRaw, If}};

}  // namespace

Kernels ControlFlowKernels() { return kKernels; }

}  // namespace nnrt::reference
