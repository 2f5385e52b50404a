#include "ops/nn/matmul.h"

#include <utility>

namespace nnrt {

MatrixStack MatMulOperand(const OpView& op, int operand, const Dims& strides) {
  const auto& attrs = AttrsOf<MatMulAttrs>(op.node());
  const Shape& shape = op.shape(operand);
  const int rank = shape.rank();
  MatrixStack stack = {.columns = shape.back(),
                       .column_stride = strides.back()};
  bool transpose = operand == 0 ? attrs.transpose_a : attrs.transpose_b;
  if (rank > 1) {
    stack.batch = shape.Slice(0, rank - 2);
    stack.batch_strides.assign(strides.begin(), strides.end() - 2);
    stack.rows = shape[rank - 2];
    stack.row_stride = strides[rank - 2];
  } else if (attrs.numpy_vectors || op.shape(1 - operand).rank() == 1) {
    transpose = operand == 1;
  }
  if (transpose) {
    std::swap(stack.rows, stack.columns);
    std::swap(stack.row_stride, stack.column_stride);
  }
  return stack;
}

absl::Status MatMulBuilder::Infer(const OpView& op) const {
  const DataType type = op.input(0).type;
  const bool real = IsFloat(type) || op.input(0).quantization != nullptr;
  if (op.input(1).type != type &&
      !(real && op.input(1).quantization != nullptr)) {
    return op.InputError(1, absl::StrCat(Name(type), ", the type of 'a'"),
                         Name(op.input(1).type));
  }
  NNRT_RETURN_IF_ERROR(op.CheckMinRank(0, 1));
  NNRT_RETURN_IF_ERROR(op.CheckMinRank(1, 1));
  const int rank_a = op.shape(0).rank();
  const int rank_b = op.shape(1).rank();
  const MatrixStack a = MatMulOperand(op, 0, Dims(rank_a));
  const MatrixStack b = MatMulOperand(op, 1, Dims(rank_b));
  std::optional<Shape> shape = Broadcast(a.batch, b.batch);
  if (!shape || !MayEqual(a.columns, b.rows)) {
    return op.ShapeError(1,
                         "a shape that can multiply " + op.shape(0).ToString());
  }
  const bool drops_vectors = attrs().numpy_vectors || rank_a + rank_b == 2;
  if (rank_a > 1 || !drops_vectors) shape->dims().push_back(a.rows);
  if (rank_b > 1 || !drops_vectors) shape->dims().push_back(b.columns);
  return op.Yield(*std::move(shape));
}

int MatMulBuilder::ChannelAxis(const OpView& op, int operand) const {
  if (operand != 1) return OpBuilder::ChannelAxis(op, operand);
  return op.shape(1).rank() - (attrs().transpose_b ? 2 : 1);
}

bool FullConnectionBuilder::AddsBias(const OpView& op) {
  return op.has_input(2) && AttrsOf<Attrs>(op.node()).has_bias.value_or(true);
}

absl::Status FullConnectionBuilder::Check(const Operands& operands) const {
  // OpenHarmony looks for the conflict after each parameter, so order matters.
  bool has_axis = false;
  bool refuses_axis = false;
  for (const uint32_t index : operands.params) {
    const Tensor& param = operands.tensors[index];
    has_axis = has_axis || param.role == OH_NN_FULL_CONNECTION_AXIS;
    if (param.role == OH_NN_FULL_CONNECTION_USE_AXIS) {
      refuses_axis = param.View().Int(0) == 0;
    }
    if (has_axis && refuses_axis) {
      return InvalidError("'axis' is given, but 'use_axis' is false");
    }
  }
  return absl::OkStatus();
}

absl::Status FullConnectionBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(CheckTypes(op));
  NNRT_RETURN_IF_ERROR(op.CheckRank(1, 2));
  const Shape& x = op.shape(0);
  const int64_t units = op.shape(1)[0];
  const int64_t depth = op.shape(1)[1];
  if (AddsBias(op)) {
    NNRT_RETURN_IF_ERROR(op.CheckShape(2, {units}));
  } else if (attrs().has_bias.value_or(false)) {
    return InvalidError("'has_bias' is true, but there is no input 'bias'");
  }
  if (attrs().use_axis.value_or(attrs().axis.has_value())) {
    const int64_t axis = attrs().axis.value_or(0);
    NNRT_RETURN_IF_ERROR(CheckInRange("axis", axis, -x.rank(), x.rank()));
    const auto cut = static_cast<int>(axis < 0 ? axis + x.rank() : axis);
    NNRT_RETURN_IF_ERROR(op.CheckShape(1, {units, x.Product(cut, x.rank())}));
    return op.Yield(x.Slice(0, cut).Append({units}));
  }
  if (!x.IsStatic() || depth == kDynamic) return op.Yield({kDynamic, units});
  if (depth == 0 || x.NumElements() % depth != 0) {
    return op.ShapeError(0, absl::StrCat("whole rows of ", depth, " elements"));
  }
  return op.Yield({x.NumElements() / depth, units});
}

}  // namespace nnrt
