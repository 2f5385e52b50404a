#include "device/reference/evaluate.h"

#include "device/reference/domain.h"
#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"
#include "graph/family_index.h"
#include "ops/inference.h"

namespace nnrt::reference {

namespace {

absl::Status CopySelections(const KernelContext& op) {
  const Dims strides = DenseStrides(op.shape(0));
  for (int i = 0; i < op.num_outputs(); ++i) {
    if (op.output(i).size() == 0) continue;
    NNRT_ASSIGN_OR_RETURN(const Selection selection,
                          BuilderOf(op.node()).Select(op, i));
    CopyStrided(op.input(0).At(selection.Offset(strides)),
                selection.Strides(strides), op.output(i));
  }
  return absl::OkStatus();
}

constexpr Kernel kReshapeKernel = {0, Domain::kBytes, CopyBytes};
constexpr Kernel kSelectKernel = {0, Domain::kBytes, CopySelections};

absl::Status Run(const KernelContext& op) {
  const Kernel* kernel = FindKernel(op.node());
  op.environment().ReuseScratch();
  const absl::Status status =
      kernel != nullptr ? RunInDomain(*kernel, op)
                        : UnsupportedError("there is no kernel for it");
  return status.ok() ? status : InContext(op.node().FileLabel(), status);
}

}  // namespace

const Kernel* FindKernel(const Node& node) {
  static const auto& index =
      *new FamilyIndex<OpType, Kernel>(kFamilies, &Kernel::type);
  if (const Kernel* kernel = index.Find(node.type())) return kernel;
  if (SignatureOf(node).Has(kReshapes)) return &kReshapeKernel;
  return SignatureOf(node).Has(kSelects) ? &kSelectKernel : nullptr;
}

std::vector<absl::Status> SupportOfKernels(const Graph& graph) {
  std::vector<absl::Status> support;
  support.reserve(graph.nodes.size());
  for (const Node& node : graph.nodes) {
    support.push_back(FindKernel(node) != nullptr
                          ? absl::OkStatus()
                          : UnsupportedError("there is no kernel for it"));
  }
  return support;
}

absl::Status Compute(const OpView& op, Environment& environment) {
  return Run({op, environment, {}});
}

absl::Status EvaluateConstant(const OpView& op) {
  Environment environment;
  return Compute(op, environment);
}

absl::Status InferAndCompute(const OpView& op, absl::Span<OutputBuffer> results,
                             Environment& environment) {
  NNRT_RETURN_IF_ERROR(InferNode(op));
  for (int i = 0; i < op.num_outputs() && op.node().subgraphs.empty(); ++i) {
    if (!op.output(i).shape.IsStatic()) continue;
    if (absl::Status status = results[i].Claim(op.output(i)); !status.ok()) {
      return InContext(op.node().FileLabel(), status);
    }
    op.output(i).data = results[i].view().data;
  }
  NNRT_RETURN_IF_ERROR(Run({op, environment, results}));
  for (int i = 0; i < op.num_outputs(); ++i) op.output(i) = results[i].view();
  return absl::OkStatus();
}

}  // namespace nnrt::reference
