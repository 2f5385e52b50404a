#include "device/reference/kernel.h"

namespace nnrt::reference {

absl::Status Environment::RunSubgraph(const Node& /*node*/, int /*index*/,
                                      absl::Span<const TensorView> /*inputs*/,
                                      absl::Span<OutputBuffer> /*outputs*/) {
  return absl::InternalError("subgraphs run only on a device");
}

absl::StatusOr<void*> Environment::Scratch(size_t bytes) {
  if (blocks_in_use_ == blocks_.size()) blocks_.emplace_back();
  Block& block = blocks_[blocks_in_use_++];
  NNRT_RETURN_IF_ERROR(block.Reserve(bytes));
  return block.data();
}

absl::Status KernelContext::AllocateOutput(int index,
                                           const Shape& shape) const {
  TensorView& view = output(index);
  if (!Merge(shape, view.shape)) {
    return OutputError(index, "shape " + shape.ToString(),
                       view.shape.ToString());
  }
  if (results_.empty()) return absl::OkStatus();  // Static, and so in place.
  NNRT_RETURN_IF_ERROR(CheckLimits(shape));
  view.shape = shape;
  NNRT_RETURN_IF_ERROR(results_[index].Claim(view));
  view.data = results_[index].view().data;
  return absl::OkStatus();
}

}  // namespace nnrt::reference
