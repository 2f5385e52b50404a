#include "frameworks/runtime/model.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "frameworks/runtime/compiled_model.h"
#include "frameworks/runtime/errors.h"
#include "frameworks/runtime/fallback.h"
#include "graph/budget.h"
#include "ops/extension_types.h"
#include "ops/registry.h"

namespace nnrt {

namespace {

constexpr size_t kMaxOperands = 200;
constexpr uint64_t kMaxTensorBytes = std::numeric_limits<uint32_t>::max();
constexpr uint32_t kQuantBits = 8;

}  // namespace

absl::StatusOr<std::shared_ptr<const Quantization>>
QuantParams::ToQuantization() const {
  if (scales.size() != zero_points.size() || scales.size() != num_bits.size()) {
    return InvalidError(
        "expected as many scales as zero points and bit counts, found ",
        scales.size(), ", ", zero_points.size(), " and ", num_bits.size());
  }
  for (const uint32_t bits : num_bits) {
    if (bits != kQuantBits) {
      return InvalidError("expected quantisation to ", kQuantBits,
                          " bits, found ", bits);
    }
  }
  if (scales.empty()) return nullptr;
  return std::make_shared<Quantization>(Quantization{scales, zero_points});
}

absl::Status CheckDeclaredShape(const Tensor& tensor) {
  uint64_t bytes = SizeOf(tensor.type);
  for (const int64_t dim : tensor.shape.dims()) {
    if (dim == kDynamic) continue;
    if (dim <= 0) {
      return InvalidError("expected dimensions that are positive or -1, found ",
                          ToString(tensor.shape.dims()));
    }
    bytes *= dim;
    if (bytes > kMaxTensorBytes) {
      return InvalidError(tensor.View().ToString(), " is over the limit of ",
                          kMaxTensorBytes, " bytes");
    }
  }
  return absl::OkStatus();
}

absl::Status Model::CheckOpen() const {
  return finished_ ? ForbiddenError("the model is already finished")
                   : absl::OkStatus();
}

absl::Status Model::CheckFinished() const {
  return finished_ ? absl::OkStatus()
                   : ForbiddenError("the model is not finished");
}

absl::Status Model::AddTensor(Tensor tensor) {
  NNRT_RETURN_IF_ERROR(CheckOpen());
  NNRT_RETURN_IF_ERROR(CheckDeclaredShape(tensor));
  NNRT_RETURN_IF_ERROR(
      CheckCount("tensors", graph_.tensors.size() + 1, kMaxTensors));
  graph_.AddTensor(std::move(tensor));
  return absl::OkStatus();
}

absl::StatusOr<Tensor*> Model::TensorToChange(uint32_t index) {
  NNRT_RETURN_IF_ERROR(CheckOpen());
  NNRT_RETURN_IF_ERROR(CheckIndex("tensor", index, graph_.tensors.size()));
  return &graph_.tensors[index];
}

absl::Status Model::SetTensorData(uint32_t index, const void* data,
                                  size_t size) {
  NNRT_ASSIGN_OR_RETURN(Tensor* const tensor, TensorToChange(index));
  const auto label = [&] {
    return graph_.TensorLabel(static_cast<TensorId>(index));
  };
  if (tensor->is_constant()) return InvalidError(label(), " already has data");
  if (!tensor->shape.IsStatic()) {
    return ForbiddenError(label(), " cannot hold data: its shape, ",
                          tensor->shape.ToString(), ", is dynamic");
  }
  if (const TensorView view = tensor->View(); size != view.bytes()) {
    return InvalidError(label(), ": expected ", view.bytes(), " bytes for ",
                        view.ToString(), ", found ", size);
  }
  NNRT_ASSIGN_OR_RETURN(tensor->data, Buffer::CopyOf(data, size));
  return absl::OkStatus();
}

absl::Status Model::SetQuantParams(uint32_t index, const QuantParams& params) {
  NNRT_ASSIGN_OR_RETURN(Tensor* const tensor, TensorToChange(index));
  // As on OpenHarmony, faulty entries still remove the earlier ones.
  const auto quantization = params.ToQuantization();
  tensor->quantization = quantization.value_or(nullptr);
  return quantization.status();
}

absl::Status Model::SetTensorRole(uint32_t index, OH_NN_TensorType role) {
  NNRT_ASSIGN_OR_RETURN(Tensor* const tensor, TensorToChange(index));
  tensor->role = role;
  return absl::OkStatus();
}

absl::Status Model::CheckList(const char* noun, IndexList indices) const {
  if (indices.empty() || indices.size() > kMaxOperands) {
    return InvalidError("expected 1 to ", kMaxOperands, " ", noun, "s, found ",
                        indices.size());
  }
  for (const uint32_t index : indices) {
    NNRT_RETURN_IF_ERROR(CheckIndex("tensor", index, graph_.tensors.size()));
    if (graph_.tensors[index].role != OH_NN_TENSOR) {
      return InvalidError("tensor ", index, " is listed as an ", noun,
                          ", but its tensor type is not OH_NN_TENSOR");
    }
  }
  return absl::OkStatus();
}

absl::Status Model::CheckLists(IndexList inputs, IndexList outputs) const {
  NNRT_RETURN_IF_ERROR(CheckList("input", inputs));
  NNRT_RETURN_IF_ERROR(CheckList("output", outputs));
  const auto* both = std::find_first_of(inputs.begin(), inputs.end(),
                                        outputs.begin(), outputs.end());
  if (both == inputs.end()) return absl::OkStatus();
  return InvalidError("tensor ", *both, " is both an input and an output");
}

absl::Status Model::AddOperation(OpType type, IndexList params,
                                 IndexList inputs, IndexList outputs) {
  NNRT_RETURN_IF_ERROR(CheckOpen());
  NNRT_RETURN_IF_ERROR(CheckCount("nodes", graph_.nodes.size() + 1, kMaxNodes));
  const std::shared_ptr<OpBuilder> builder =
      type < kFirstExtensionOp ? CreateBuilder(type) : nullptr;
  if (builder == nullptr) {
    return InvalidError(type, " is not an OH_NN_OperationType");
  }
  Node node = {.op = builder,
               .index = static_cast<int32_t>(graph_.nodes.size())};
  absl::Status status = CheckLists(inputs, outputs);
  if (status.ok()) {
    status = builder->Build(params, inputs, outputs, graph_.tensors);
  }
  if (!status.ok()) return InContext(node.Label(), status);
  node.inputs.assign(inputs.begin(), inputs.end());
  node.outputs.assign(outputs.begin(), outputs.end());
  graph_.nodes.push_back(std::move(node));
  return absl::OkStatus();
}

absl::Status Model::CheckCanSpecify() const {
  NNRT_RETURN_IF_ERROR(CheckOpen());
  if (graph_.outputs.empty()) return absl::OkStatus();
  return ForbiddenError("the inputs and outputs are already specified");
}

absl::Status Model::SpecifyInputsAndOutputs(IndexList inputs,
                                            IndexList outputs) {
  NNRT_RETURN_IF_ERROR(CheckCanSpecify());
  NNRT_RETURN_IF_ERROR(CheckLists(inputs, outputs));
  graph_.inputs.assign(inputs.begin(), inputs.end());
  graph_.outputs.assign(outputs.begin(), outputs.end());
  return absl::OkStatus();
}

absl::Status Model::Finish() {
  NNRT_RETURN_IF_ERROR(CheckOpen());
  if (graph_.nodes.empty()) {
    return ForbiddenError("the model has no operations");
  }
  if (graph_.outputs.empty()) {
    return ForbiddenError("the model's inputs and outputs are not specified");
  }
  for (const Node& node : graph_.nodes) {
    if (absl::Status status = BuilderOf(node).CheckAtFinish(); !status.ok()) {
      return OrReturnCode(InContext(node.Label(), status), OH_NN_FAILED);
    }
  }
  finished_ = true;
  return absl::OkStatus();
}

absl::StatusOr<absl::Span<const bool>> Model::QuerySupport(
    const Device& device) {
  NNRT_RETURN_IF_ERROR(CheckFinished());
  NNRT_ASSIGN_OR_RETURN(const std::vector<absl::Status> support,
                        OrReturnCode(SupportOf(device, graph_), OH_NN_FAILED));
  supported_.resize(support.size());
  // An app that finds an operation missing would never get to the fallback.
  CompileOptions defaults;
  AddDefaultFallback(defaults);
  const bool falls_back = WantsFallback(defaults, device).value_or(false);
  for (size_t i = 0; i < support.size(); ++i) {
    supported_[i] = falls_back || support[i].ok();
  }
  return absl::MakeConstSpan(supported_);
}

}  // namespace nnrt
