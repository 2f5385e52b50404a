#include "ops/reduce/largest.h"

#include <limits>

#include "ops/shape/extents.h"

namespace nnrt {

namespace {

absl::Status CheckIndexType(const OpView& op, int output, int64_t extent) {
  if (op.output(output).type == DataType::kInt64 ||
      extent - 1 <= std::numeric_limits<int32_t>::max()) {
    return absl::OkStatus();
  }
  return op.OutputError(output, absl::StrCat("INT64, for an axis of ", extent),
                        "INT32");
}

}  // namespace

absl::Status TopKBuilder::Infer(const OpView& op) const {
  Shape shape = op.shape(0);
  NNRT_ASSIGN_OR_RETURN(const int axis,
                        NormalizeAxis("axis", attrs().axis, shape.rank()));
  NNRT_RETURN_IF_ERROR(op.CheckOneElement(1));
  NNRT_RETURN_IF_ERROR(CheckIndexType(op, 1, shape[axis]));
  int64_t k = kDynamic;
  if (op.input(1).data != nullptr) {
    k = op.input(1).Int(0);
    const int least = shape[axis] > 0 && !attrs().allow_zero ? 1 : 0;
    NNRT_RETURN_IF_ERROR(
        CheckInRange("k", k, least, LongestExtent(shape[axis])));
  }
  shape[axis] = k;
  op.output(1).shape = shape;
  return op.Yield(std::move(shape));
}

absl::Status ArgMaxBuilder::InferType(const OpView& op) const {
  TensorView& y = op.output();
  if (!attrs().out_max_value) {
    if (kIndices.Accepts(y)) return absl::OkStatus();
    return op.OutputError(0, kIndices.ToString(), Name(y.type));
  }
  const TensorView& x = op.input(0);
  if (op.declared().type == DataType::kUnknown) y.type = x.type;
  if (y.type != x.type) return op.OutputError(0, Name(x.type), Name(y.type));
  if (x.quantization != nullptr && y.quantization == nullptr) {
    return op.OutputError(0, "quantisation parameters, as the input has",
                          "none");
  }
  return absl::OkStatus();
}

absl::Status ArgMaxBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(InferType(op));
  Shape shape = op.shape(0);
  if (!shape.has_rank()) return absl::OkStatus();
  NNRT_ASSIGN_OR_RETURN(const int axis,
                        NormalizeAxis("axis", attrs().axis, shape.rank()));
  if (shape[axis] == 0) {
    return op.ShapeError(0, absl::StrCat("an element along axis ", axis));
  }
  NNRT_RETURN_IF_ERROR(
      CheckInRange("top_k", attrs().top_k, 1, LongestExtent(shape[axis])));
  if (!attrs().out_max_value) {
    NNRT_RETURN_IF_ERROR(CheckIndexType(op, 0, shape[axis]));
  }
  shape[axis] = attrs().top_k;
  if (attrs().top_k == 1 && !attrs().keep_dims) {
    shape.dims().erase(shape.dims().begin() + axis);
  }
  return op.Yield(std::move(shape));
}

}  // namespace nnrt
