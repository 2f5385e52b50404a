#include "ops/elementwise/quantize.h"

#include <algorithm>
#include <cmath>

namespace nnrt {

namespace {

absl::Status CheckWeightZeros(const OpView& op, int64_t columns) {
  return op.CheckOneElement(3).ok() ? absl::OkStatus()
                                    : op.CheckShape(3, {columns});
}

}  // namespace

absl::Status LinearBuilderBase::Infer(const OpView& op) const {
  const Shape& x = op.shape(0);
  for (const int input : {1, 2}) {
    const std::optional<Shape> wider = Broadcast(x, op.shape(input));
    if (!wider || !Merge(*wider, x)) {
      return op.ShapeError(input, "a shape that broadcasts to " + x.ToString());
    }
  }
  return op.Yield(x);
}

DynamicQuantizeLinearBuilder::Steps DynamicQuantizeLinearBuilder::Spanning(
    float low, float high, bool symmetric) {
  if (symmetric) return {high == low ? 1 : std::max(high, -low) / 127, 128};
  const float scale = high == low ? 1 : (high - low) / 255;
  // In this order, max drops the NaN that an infinite range gives.
  const float zero_point = std::min(std::max(0.0F, -low / scale), 255.0F);
  return {scale, static_cast<uint8_t>(std::rint(zero_point))};
}

absl::Status DynamicQuantizeLinearBuilder::Infer(const OpView& op) const {
  const int64_t kept = attrs().kept_axes;
  NNRT_RETURN_IF_ERROR(CheckInRange("kept_axes", kept, 0, op.shape(0).rank()));
  Shape each = op.shape(0).Slice(0, static_cast<int>(kept));
  if (kept > 0) each.dims().resize(op.shape(0).rank(), 1);
  op.output(1).shape = op.output(2).shape = each;
  return op.Yield(op.shape(0));
}

absl::Status MatMulIntegerBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckMinRank(0, 1));
  NNRT_RETURN_IF_ERROR(op.CheckShape(1, {op.shape(0).back(), kDynamic}));
  const int64_t columns = op.shape(1).back();
  Shape rows = op.shape(0);
  rows.dims().back() = 1;
  if (!Merge(rows, op.shape(2))) NNRT_RETURN_IF_ERROR(op.CheckOneElement(2));
  NNRT_RETURN_IF_ERROR(CheckWeightZeros(op, columns));
  return op.Yield(
      op.shape(0).Slice(0, op.shape(0).rank() - 1).Append({columns}));
}

std::array<TensorView, 3> ConvIntegerBuilder::RealInputs(const OpView& op) {
  constexpr DataType kExact = DataType::kFloat64;
  return {{{kExact, op.shape(0)},
           {kExact, op.shape(1)},
           {kExact, {op.shape(1)[0]}}}};
}

absl::Status ConvIntegerBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckRank(1, 4));
  NNRT_RETURN_IF_ERROR(op.CheckOneElement(2));
  NNRT_RETURN_IF_ERROR(CheckWeightZeros(op, op.shape(1)[0]));
  return Conv2DBuilder().Infer(
      {op.graph(), op.node(), RealInputs(op), {&op.output(), 1}});
}

}  // namespace nnrt
