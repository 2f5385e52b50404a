// InferNode: the checks that follow from a signature, around Builder::Infer.
#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "ops/inference.h"
#include "ops/op_builder.h"

namespace nnrt {

namespace {

std::string TypeName(const TensorView& tensor) {
  return absl::StrCat(tensor.quantization != nullptr ? "quantised " : "",
                      Name(tensor.type));
}

absl::Status CheckInputs(const OpView& op, const Signature& signature) {
  const int own_inputs = op.num_inputs() - op.node().captures;
  NNRT_RETURN_IF_ERROR(CheckInputCount(signature, own_inputs));
  for (int i = 0; i < own_inputs; ++i) {
    const InputSpec& spec = signature.input(i);
    if (!op.has_input(i)) {
      if (spec.arity == Arity::kOptional) continue;
      return InvalidError("input '", spec.name, "' is missing");
    }
    const TensorView& input = op.input(i);
    if (!spec.types.Accepts(input)) {
      return op.InputError(i, spec.types.ToString(), TypeName(input));
    }
    if (spec.type_of >= 0 && input.type != op.input(spec.type_of).type) {
      return op.InputError(
          i,
          absl::StrCat(Name(op.input(spec.type_of).type), ", the type of '",
                       signature.input(spec.type_of).name, "'"),
          Name(input.type));
    }
  }
  return absl::OkStatus();
}

absl::Status InferType(const OpView& op, const OutputSpec& spec, int index) {
  const Tensor& declared = op.declared(index);
  TensorView& output = op.output(index);
  output = declared.View();
  output.shape = Shape::UnknownRank();
  if (spec.type_of < 0) {
    if (output.type == DataType::kUnknown) output.type = spec.default_type;
    if (spec.types.Accepts(output)) return absl::OkStatus();
    return op.OutputError(index, spec.types.ToString(), TypeName(output));
  }
  const TensorView& source = op.input(spec.type_of);
  output.type = source.type;
  if (declared.type != DataType::kUnknown && declared.type != source.type) {
    return op.OutputError(index, Name(source.type), Name(declared.type));
  }
  if (source.quantization != nullptr && output.quantization == nullptr) {
    return op.OutputError(index, "quantisation parameters, as the input has",
                          "none");
  }
  return absl::OkStatus();
}

// OpenHarmony cannot make a tensor of rank 0, so its apps declare [1] for one.
bool IsScalarOrOne(const Shape& shape) {
  return shape.has_rank() &&
         (shape.rank() == 0 || (shape.rank() == 1 && shape[0] == 1));
}

absl::Status MergeWithDeclared(const OpView& op, int index) {
  Shape& shape = op.output(index).shape;
  const Shape& declared = op.declared(index).shape;
  NNRT_RETURN_IF_ERROR(CheckLimits(shape));
  if (shape == declared) return absl::OkStatus();
  if (std::optional<Shape> merged = Merge(shape, declared)) {
    shape = *std::move(merged);
  } else if (IsScalarOrOne(shape) && IsScalarOrOne(declared)) {
    shape = declared;
  } else {
    return op.OutputError(index, "shape " + shape.ToString(),
                          declared.ToString());
  }
  return CheckLimits(shape);
}

absl::Status CheckChannelCounts(const OpView& op, const OpBuilder& builder) {
  for (int i = 0; i < op.num_operands(); ++i) {
    const int output = i - op.num_inputs();
    const TensorView& tensor = op.operand(i);
    if (tensor.quantization == nullptr || !tensor.quantization->per_channel() ||
        !tensor.shape.has_rank()) {
      continue;
    }
    const int axis = builder.ChannelAxis(op, i);
    const int64_t channels =
        axis >= 0 && axis < tensor.shape.rank() ? tensor.shape[axis] : 1;
    const int64_t entries = std::ssize(tensor.quantization->scales);
    if (MayEqual(channels, entries)) continue;
    const std::string expected = absl::StrCat("1 quantisation entry, or ",
                                              channels, ": one per channel");
    return output < 0 ? op.InputError(i, expected, absl::StrCat(entries))
                      : op.OutputError(output, expected, absl::StrCat(entries));
  }
  return absl::OkStatus();
}

absl::Status InferOperands(const OpView& op) {
  const OpBuilder& builder = BuilderOf(op.node());
  const Signature& signature = builder.signature();
  NNRT_RETURN_IF_ERROR(CheckInputs(op, signature));
  NNRT_RETURN_IF_ERROR(CheckOutputCount(signature, op.num_outputs()));
  if (std::ssize(op.node().subgraphs) != signature.subgraphs) {
    return InvalidError("expected ", signature.subgraphs, " subgraphs, found ",
                        op.node().subgraphs.size());
  }
  for (int i = 0; i < op.num_outputs(); ++i) {
    NNRT_RETURN_IF_ERROR(InferType(op, signature.output(i), i));
  }
  const bool ranked =
      std::all_of(op.inputs().begin(), op.inputs().end(),
                  [](const TensorView& in) { return in.shape.has_rank(); });
  if (ranked || signature.Has(kInfersWithoutRank)) {
    NNRT_RETURN_IF_ERROR(builder.Infer(op));
  }
  for (int i = 0; i < op.num_outputs(); ++i) {
    NNRT_RETURN_IF_ERROR(MergeWithDeclared(op, i));
  }
  return CheckChannelCounts(op, builder);
}

// The error, with its shapes of images as the user's file has them.
absl::Status WithChannelsFirst(const absl::Status& error, const OpView& op) {
  int rank = 0;
  for (const TensorView& input : op.inputs()) {
    rank = std::max(rank, input.shape.rank());
  }
  std::vector<std::string> parts = absl::StrSplit(error.message(), '[');
  for (std::string& part : absl::MakeSpan(parts).subspan(1)) {
    const size_t end = part.find_first_not_of("0123456789?, ");
    std::vector<std::string> extents =
        absl::StrSplit(part.substr(0, end), ", ");
    if (end == std::string::npos || std::ssize(extents) != rank) continue;
    std::rotate(extents.begin() + 1, extents.end() - 1, extents.end());
    part.replace(0, end, absl::StrJoin(extents, ", "));
  }
  return {error.code(), absl::StrJoin(parts, "[")};
}

}  // namespace

absl::Status InferNode(const OpView& op) {
  absl::Status status = InferOperands(op);
  if (status.ok()) return status;
  return InContext(op.node().FileLabel(), op.node().has_moved_channels
                                              ? WithChannelsFirst(status, op)
                                              : status);
}

}  // namespace nnrt
