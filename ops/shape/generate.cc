#include "ops/shape/generate.h"

#include <algorithm>
#include <limits>

#include "graph/limits.h"
#include "ops/shape/extents.h"

namespace nnrt {

namespace {

absl::Status CheckNotQuantized(const OpView& op) {
  if (op.output().quantization == nullptr) return absl::OkStatus();
  return op.OutputError(0, "no quantisation parameters", "some");
}

absl::Status YieldShapeFromInput(const OpView& op, int input) {
  NNRT_ASSIGN_OR_RETURN(Shape shape, ShapeFromInput(op, input));
  return op.Yield(std::move(shape));
}

}  // namespace

absl::Status ShapeBuilder::Infer(const OpView& op) const {
  const Shape& x = op.shape(0);
  for (const int64_t extent : x.dims()) {
    if (op.output().type == DataType::kInt32 &&
        extent > std::numeric_limits<int32_t>::max()) {
      return op.OutputError(0, "INT64, to hold " + x.ToString(), "INT32");
    }
  }
  return op.Yield({x.has_rank() ? x.rank() : kDynamic});
}

absl::Status RankBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(CheckNotQuantized(op));
  return op.Yield(op.declared().shape.rank() == 1 ? Shape{1} : Shape());
}

absl::Status FillBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckOneElement(0));
  return YieldShapeFromInput(op, 1);
}

absl::Status RangeBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(CheckNotQuantized(op));
  const auto [start, limit, delta] = attrs();
  if (delta == 0) return InvalidError("'delta': expected a step other than 0");
  if (delta > 0 ? limit <= start : limit >= start) return op.Yield({0});
  // Unsigned, the distance between any two values fits.
  const auto distance = [](int64_t a, int64_t b) {
    return static_cast<uint64_t>(std::max(a, b)) -
           static_cast<uint64_t>(std::min(a, b));
  };
  const uint64_t length = (distance(start, limit) - 1) / distance(0, delta) + 1;
  if (length > kMaxElements) {
    return InvalidError("a range of ", length, " values is over the limit of ",
                        kMaxElements);
  }
  return op.Yield({static_cast<int64_t>(length)});
}

absl::Status ConstantOfShapeBuilder::Infer(const OpView& op) const {
  if (attrs().value.size() > 1) {
    return InvalidError("'value': expected 1 element, found ",
                        attrs().value.size());
  }
  return YieldShapeFromInput(op, 0);
}

}  // namespace nnrt
