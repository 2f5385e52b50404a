#include "ops/control/control_flow.h"

#include <algorithm>

namespace nnrt {

absl::Status IfBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckOneElement(0));
  const std::vector<Graph>& branches = op.node().subgraphs;
  for (const Graph& branch : branches) {
    if (std::ssize(branch.inputs) != op.node().captures) {
      return InvalidError("a branch may have no inputs but those it captures");
    }
    if (std::ssize(branch.outputs) != op.num_outputs()) {
      return InvalidError("expected ", op.num_outputs(),
                          " outputs from each branch, found ",
                          branch.outputs.size());
    }
  }
  for (int i = 0; i < op.num_outputs(); ++i) {
    const Tensor& a = branches[0].tensors[branches[0].outputs[i]];
    const Tensor& b = branches[1].tensors[branches[1].outputs[i]];
    const DataType type = op.output(i).type;
    if (a.type != type || b.type != type) {
      return op.OutputError(i, absl::StrCat(Name(type), " from both branches"),
                            absl::StrCat(Name(a.type), " and ", Name(b.type)));
    }
    op.output(i).shape = Join(a.shape, b.shape);
  }
  return absl::OkStatus();
}

absl::Status LoopBuilder::Infer(const OpView& op) const {
  const Graph& body = op.node().subgraphs[0];
  const int states = StateCount(op);
  if (std::ssize(body.inputs) != op.num_inputs() ||
      std::ssize(body.outputs) != op.num_outputs() ||
      op.num_outputs() < states) {
    return InvalidError(
        "its body must have as many inputs and outputs as it has, and an "
        "output for each state");
  }
  NNRT_RETURN_IF_ERROR(op.CheckOneElement(0));
  if (op.input(1).type != DataType::kBool) {
    return op.InputError(1, "BOOL", Name(op.input(1).type));
  }
  for (int i = 0; i <= states; ++i) {
    const DataType type = body.tensors[body.inputs[i]].type;
    if (op.input(i).type != type) {
      return op.InputError(i, Name(type), Name(op.input(i).type));
    }
  }
  for (int i = 0; i < op.num_outputs(); ++i) {
    const Tensor& next = body.tensors[body.outputs[i]];
    TensorView& result = op.output(i);
    const DataType type = i < states ? op.input(i + 1).type : result.type;
    if (next.type != type || result.type != type) {
      return op.OutputError(i, absl::StrCat(Name(type), " from the body"),
                            Name(next.type));
    }
    if (i < states) {
      result.shape = Join(op.shape(i + 1), next.shape);
    } else if (next.shape.has_rank()) {
      result.shape = Shape{kDynamic}.Append(next.shape);
    }
  }
  return absl::OkStatus();
}

int AssertBuilder::ConditionInput(const OpView& op) {
  return op.input(0).type != DataType::kBool &&
                 op.input(1).type == DataType::kBool
             ? 1
             : 0;
}

std::optional<bool> AssertBuilder::KnownOutcome(const OpView& op) {
  const TensorView& condition = op.input(ConditionInput(op));
  if (condition.data == nullptr) return std::nullopt;
  return condition.Int(0) != 0;
}

absl::Status AssertBuilder::Infer(const OpView& op) const {
  const int condition = ConditionInput(op);
  if (op.input(condition).type != DataType::kBool) {
    return op.InputError(condition, "BOOL", Name(op.input(condition).type));
  }
  NNRT_RETURN_IF_ERROR(op.CheckOneElement(condition));
  Shape shape = op.declared().shape;
  const Shape& data = op.shape(1 - condition);
  if (Merge(shape, data)) return op.Yield(data);
  std::replace(shape.dims().begin(), shape.dims().end(), kDynamic, int64_t{1});
  return op.Yield(std::move(shape));
}

}  // namespace nnrt
