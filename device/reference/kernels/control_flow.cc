#include "ops/control/control_flow.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "device/reference/filler.h"
#include "device/reference/kernels/families.h"

namespace nnrt::reference {

namespace {

// The nodes after it rely on the shapes that the graph declares.
absl::Status CheckResults(const KernelContext& op) {
  for (int i = 0; i < op.num_outputs(); ++i) {
    const Shape& shape = op.results()[i].view().shape;
    if (!Merge(shape, op.output(i).shape)) {
      return op.OutputError(i, "shape " + op.output(i).shape.ToString(),
                            shape.ToString());
    }
  }
  return absl::OkStatus();
}

absl::Status If(const KernelContext& op) {
  const int branch = op.input(0).Int(0) != 0 ? 0 : 1;
  NNRT_RETURN_IF_ERROR(op.environment().RunSubgraph(
      op.node(), branch, op.inputs().subspan(1), op.results()));
  return CheckResults(op);
}

// The values that one output of a loop's body has had.
class Stack {
 public:
  absl::Status Push(const OpView& op, int output, const TensorView& slice) {
    if (count_ == 0) shape_ = slice.shape;
    if (slice.shape != shape_) {
      return op.OutputError(output, "slices of shape " + shape_.ToString(),
                            slice.shape.ToString());
    }
    if (size_ + slice.bytes() > slices_.capacity()) {
      Block larger;
      NNRT_RETURN_IF_ERROR(larger.Reserve(2 * size_ + slice.bytes()));
      std::copy_n(slices_.data(), size_, larger.data());
      slices_ = std::move(larger);
    }
    std::copy_n(slice.As<std::byte>(), slice.bytes(), slices_.data() + size_);
    size_ += slice.bytes();
    ++count_;
    return absl::OkStatus();
  }

  absl::Status Deliver(const KernelContext& op, int output) const {
    Shape shape = Shape{count_}.Append(shape_);
    if (count_ == 0 && op.output(output).shape.has_rank()) {
      shape = op.output(output).shape;
      std::replace(shape.dims().begin(), shape.dims().end(), kDynamic,
                   int64_t{0});
    }
    NNRT_RETURN_IF_ERROR(op.AllocateOutput(output, shape));
    std::copy_n(slices_.data(), size_, op.Out<std::byte>(output));
    return absl::OkStatus();
  }

 private:
  Shape shape_;
  int64_t count_ = 0;
  size_t size_ = 0;
  Block slices_;
};

absl::StatusOr<bool> GoesOn(const OpView& op,
                            absl::Span<const TensorView> inputs) {
  const Graph& body = op.node().subgraphs[0];
  for (int i = 0; i <= LoopBuilder::StateCount(op); ++i) {
    const Shape& expected = body.tensors[body.inputs[i]].shape;
    if (!Merge(inputs[i].shape, expected)) {
      return op.InputError(i, "shape " + expected.ToString(),
                           inputs[i].shape.ToString());
    }
  }
  if (inputs[1].size() != 1) {
    return op.InputError(1, "one element", inputs[1].shape.ToString());
  }
  return inputs[0].Int(0) < op.input(0).Int(0) && inputs[1].Int(0) != 0;
}

absl::Status Loop(const KernelContext& op) {
  const int states = LoopBuilder::StateCount(op);
  int64_t iteration = 0;
  std::vector<TensorView> inputs(op.inputs().begin(), op.inputs().end());
  inputs[0] = {DataType::kInt64, {}, &iteration};
  // An iteration reads one set of states while it writes the other.
  std::vector<OutputBuffer> previous(op.num_outputs());
  std::vector<OutputBuffer> next(op.num_outputs());
  std::vector<Stack> stacks(op.num_outputs());
  for (;; ++iteration, previous.swap(next)) {
    NNRT_RETURN_IF_ERROR(op.CheckStop());
    NNRT_ASSIGN_OR_RETURN(const bool goes_on, GoesOn(op, inputs));
    if (!goes_on) break;
    NNRT_RETURN_IF_ERROR(op.environment().RunSubgraph(op.node(), 0, inputs,
                                                      absl::MakeSpan(next)));
    for (int i = 0; i < states; ++i) inputs[i + 1] = next[i].view();
    for (int i = states; i < op.num_outputs(); ++i) {
      NNRT_RETURN_IF_ERROR(stacks[i].Push(op, i, next[i].view()));
    }
  }
  for (int i = 0; i < op.num_outputs(); ++i) {
    NNRT_RETURN_IF_ERROR(i < states ? op.results()[i].CopyFrom(inputs[i + 1])
                                    : stacks[i].Deliver(op, i));
  }
  return CheckResults(op);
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
    {kOpLoop, Domain::kRaw, Loop},
    {OH_NN_OPS_ASSERT, Domain::kBytes, Assert},
};

}  // namespace

Kernels ControlFlowKernels() { return kKernels; }

}  // namespace nnrt::reference
