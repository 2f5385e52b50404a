#include "ops/op_builder.h"

#include <algorithm>
#include <bit>
#include <string>

namespace nnrt {
namespace {

std::string TensorLabel(uint32_t index) {
  return absl::StrCat("tensor ", index);
}

std::string Counted(int64_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

template <typename Specs>
absl::Status CheckCount(const Specs& specs, int64_t count,
                        absl::string_view noun) {
  int least = specs.size();
  while (least > 0 && specs[least - 1].arity == Arity::kOptional) --least;
  const bool open = !specs.empty() && specs.back().arity == Arity::kRepeated;
  if (count >= least && (open || count <= specs.size())) {
    return absl::OkStatus();
  }
  const std::string lead = open ? "at least "
                           : least == specs.size()
                               ? ""
                               : absl::StrCat(least, " to ");
  return InvalidError("expected ", lead, Counted(specs.size(), noun),
                      ", found ", count);
}

absl::Status CheckIndices(IndexList indices, size_t tensor_count,
                          absl::string_view noun) {
  for (const uint32_t index : indices) {
    if (index >= tensor_count) {
      return InvalidError(
          noun, " index ", index, " is out of range: the ", "model has ",
          Counted(static_cast<int64_t>(tensor_count), "tensor"));
    }
  }
  return absl::OkStatus();
}

const ParamSpec* FindParam(const Signature& signature, const Tensor& tensor) {
  const ParamSpec* found = nullptr;
  for (const ParamSpec& param : signature.params) {
    if (std::count(param.roles.begin(), param.roles.end(), tensor.role) == 0) {
      continue;
    }
    if (param.count == tensor.shape.NumElements()) return &param;
    if (found == nullptr || param.roles[0] == tensor.role) found = &param;
  }
  return found;
}

void AppendElements(const TensorView& tensor, Attribute& value) {
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (IsFloat(tensor.type)) {
      value.floats.push_back(static_cast<float>(tensor.Real(i)));
    } else {
      value.ints.push_back(tensor.Int(i));
    }
  }
}

}  // namespace

absl::Status OperandError(absl::string_view name, absl::string_view tensor,
                          absl::string_view expected, absl::string_view found) {
  return InvalidError("'", name, "' (", tensor, "): expected ", expected,
                      ", found ", found);
}

absl::Status CheckInputCount(const Signature& signature, size_t count) {
  return CheckCount(signature.inputs, static_cast<int64_t>(count), "input");
}

absl::Status CheckOutputCount(const Signature& signature, size_t count) {
  return CheckCount(signature.outputs, static_cast<int64_t>(count), "output");
}

absl::Status Operands::InputError(int input, absl::string_view expected,
                                  absl::string_view found) const {
  return OperandError(signature.input(input).name, TensorLabel(inputs[input]),
                      expected, found);
}

absl::Status Operands::CheckRank(int input, int rank) const {
  const Shape& shape = this->input(input).shape;
  if (shape.rank() == rank) return absl::OkStatus();
  return InputError(input, absl::StrCat("rank ", rank), shape.ToString());
}

int64_t Selection::Offset(const Dims& input_strides) const {
  int64_t offset = 0;
  for (size_t i = 0; i < start.size(); ++i) {
    offset += start[i] * input_strides[i];
  }
  return offset;
}

Dims Selection::Strides(const Dims& input_strides) const {
  Dims strides;
  for (const Axis& axis : axes) {
    strides.push_back(axis.step == 0 ? 0
                                     : axis.step * input_strides[axis.source]);
  }
  return strides;
}

absl::Status OpBuilder::Build(IndexList params_index, IndexList inputs_index,
                              IndexList outputs_index,
                              absl::Span<const Tensor> all_tensors) {
  if (built_) {
    return WithReturnCode(InvalidError("the operation is already built"),
                          OH_NN_OPERATION_FORBIDDEN);
  }
  const Signature& spec = signature();
  NNRT_RETURN_IF_ERROR(CheckIndices(inputs_index, all_tensors.size(), "input"));
  NNRT_RETURN_IF_ERROR(
      CheckIndices(outputs_index, all_tensors.size(), "output"));
  NNRT_RETURN_IF_ERROR(
      CheckIndices(params_index, all_tensors.size(), "parameter"));
  if (!spec.Has(kCountsInputsLate)) {
    NNRT_RETURN_IF_ERROR(CheckInputCount(spec, inputs_index.size()));
  }
  NNRT_RETURN_IF_ERROR(CheckOutputCount(spec, outputs_index.size()));
  const int64_t most =
      std::count_if(spec.params.begin(), spec.params.end(),
                    [](const ParamSpec& p) { return !p.is_extension(); });
  if (std::ssize(params_index) > most) {
    return InvalidError("expected at most ", Counted(most, "parameter"),
                        ", found ", params_index.size());
  }
  for (const uint32_t index : params_index) {
    NNRT_RETURN_IF_ERROR(ReadParam(index, all_tensors[index]));
  }
  NNRT_RETURN_IF_ERROR(Check({spec, params_index, inputs_index, all_tensors}));
  built_ = true;
  return absl::OkStatus();
}

absl::Status OpBuilder::ReadParam(uint32_t index, const Tensor& tensor) {
  const ParamSpec* param = FindParam(signature(), tensor);
  if (param == nullptr) {
    return InvalidError(TensorLabel(index),
                        " is listed as a parameter, but its tensor type (",
                        tensor.role == OH_NN_TENSOR ? "OH_NN_TENSOR"
                                                    : absl::StrCat(tensor.role),
                        ") is not one of this operator's");
  }
  const auto error = [&](absl::string_view expected, absl::string_view found) {
    return OperandError(param->name, TensorLabel(index), expected, found);
  };
  if (tensor.type != param->type) {
    return error(Name(param->type), Name(tensor.type));
  }
  if (param->rank != ParamSpec::kAny && tensor.shape.rank() != param->rank) {
    return error(absl::StrCat("rank ", int{param->rank}),
                 tensor.shape.ToString());
  }
  if (param->count != ParamSpec::kAny &&
      tensor.shape.NumElements() != param->count) {
    return error(Counted(param->count, "element"), tensor.shape.ToString());
  }
  if (param->skips_dynamic && !tensor.shape.IsStatic()) return absl::OkStatus();
  if (!tensor.is_constant()) {
    return error("data set before the operation is added", "none");
  }
  Attribute value = param->appends ? GetAttribute(*param) : Attribute();
  AppendElements(tensor.View(), value);
  if (param->max_value != ParamSpec::kAny && !value.ints.empty() &&
      (value.ints[0] < 0 || value.ints[0] > param->max_value)) {
    return error(absl::StrCat("a value in [0, ", int{param->max_value}, "]"),
                 absl::StrCat(value.ints[0]));
  }
  return SetAttribute(*param, value);
}

Attribute OpBuilder::GetAttribute(const ParamSpec& param) const {
  return param.field.get(untyped_attrs());
}

absl::Status OpBuilder::SetAttribute(const ParamSpec& param,
                                     const Attribute& value) {
  if (IsFloat(param.type) ? !value.ints.empty() : !value.floats.empty()) {
    return InvalidError("'", param.name, "': expected ", Name(param.type));
  }
  if (param.max_value != ParamSpec::kAny && !value.ints.empty()) {
    NNRT_RETURN_IF_ERROR(
        CheckInRange(param.name, value.ints[0], 0, param.max_value));
  }
  param.field.set(const_cast<void*>(untyped_attrs()), value);
  return absl::OkStatus();
}

std::string OpBuilder::Key() const {
  std::string key = name();
  for (const ParamSpec& param : signature().params) {
    const Attribute value = GetAttribute(param);
    absl::StrAppend(&key, ToString(value.ints));
    for (const float number : value.floats) {
      absl::StrAppend(&key, " ", std::bit_cast<uint32_t>(number));
    }
  }
  return key;
}

absl::Status OpBuilder::Infer(const OpView& op) const {
  Shape shape = op.shape(0);
  for (int i = 1; signature().Has(kElementwise) && i < op.num_inputs(); ++i) {
    std::optional<Shape> wider = Broadcast(shape, op.shape(i));
    if (!wider) {
      return op.ShapeError(i,
                           "a shape that broadcasts with " + shape.ToString());
    }
    shape = *std::move(wider);
  }
  return op.Yield(std::move(shape));
}

absl::StatusOr<Selection> OpBuilder::Select(const OpView& /*op*/,
                                            int /*output*/) const {
  return absl::InternalError("the operator is not a view of its input");
}

int OpBuilder::ChannelAxis(const OpView& op, int operand) const {
  const TensorView& tensor = op.operand(operand);
  const int rank = tensor.shape.rank();
  return tensor.format == OH_NN_FORMAT_NCHW && rank > 1 ? 1 : rank - 1;
}

}  // namespace nnrt
