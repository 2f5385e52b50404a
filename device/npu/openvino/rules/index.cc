// Operators that take indices. OpenVINO does not report one that is out of
// range, so a guard does, and the operation gets one that is safe.
#include <algorithm>
#include <vector>

#include "device/npu/openvino/algebra.h"
#include "device/npu/openvino/error.h"
#include "device/npu/openvino/rule.h"

namespace nnrt::openvino {

namespace {

// `indices`, each in [0, extent). With `from_end`, a negative one is valid.
Value InRange(const Op& op, const Value& indices, int64_t extent,
              bool from_end) {
  const int64_t least = from_end ? -extent : 0;
  const std::string expected =
      absl::StrCat("expected indices in [", least, ", ", extent - 1, "]");
  if (indices.is_constant()) {
    Dims values = indices.Ints();
    for (int64_t& index : values) {
      Require(index >= least && index < extent, expected, ", found ", index);
      if (index < 0) index += extent;
    }
    return Copy(DataType::kInt64, indices.dims, values.data());
  }
  Require(extent > 0, expected);
  Value inside = Clamp(indices, static_cast<double>(least),
                       static_cast<double>(extent - 1));
  op.FailIf(IsNonZero(Map("Subtract", {indices, inside})), expected);
  if (!from_end) return inside;
  return Map("Subtract", {inside, Map("Multiply", Clamp(inside, -1, 0),
                                      static_cast<double>(extent))});
}

Value GatherAlong(const Value& x, const Value& indices, int axis) {
  return Make("Gather", {x, indices, Scalar(DataType::kInt64, axis)});
}

Results Gather(const Op& op) {
  const int axis = Axis(op.Number(2), op[0].rank());
  return GatherAlong(op[0], InRange(op, op[1], op[0].dims[axis], true), axis);
}

Results GatherND(const Op& op) {
  const Value& x = op[0];
  const int last = Axis(-1, op[1].rank());
  const auto length = static_cast<int>(op[1].dims[last]);
  Values columns;
  for (int axis = 0; axis < length; ++axis) {
    columns.push_back(
        InRange(op, Slice(op[1], last, axis, 1), x.dims[axis], false));
  }
  return Make("GatherND", {x, Concat(columns, last)}, {{"batch_dims", 0}});
}

Results GatherElements(const Op& op) {
  Value x = op[0];
  const int along = Axis(op.Int("axis"), x.rank());
  // OpenVINO wants the other extents to be equal.
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis == along) continue;
    x = Slice(x, axis, 0, op[1].dims[axis]);
  }
  return Make("GatherElements", {x, InRange(op, op[1], x.dims[along], true)},
              {{"axis", along}});
}

Results OneHot(const Op& op) {
  const int rank = op[0].rank() + 1;
  const int axis = Axis(op.Int("axis"), rank);
  const int64_t depth = op.Number(1);
  Dims dims = op[0].dims;
  dims.insert(dims.begin() + axis, 1);
  const Value classes =
      AlongAxis(Convert(List(Sequence(0, depth)), op[0].type), axis, rank);
  const Value inside =
      Clamp(Reshape(op[0], dims), -1, static_cast<double>(depth));
  return Select(IsNonZero(Map("Subtract", {inside, classes})), op.Single(3),
                op.Single(2));
}

constexpr Rule kIndexers[] = {
    {"Gather", Domain::kAny, "", Gather, Known(2)},
    {"GatherElements", Domain::kAny, "axis", GatherElements},
    {"GatherND", Domain::kAny, "", GatherND},
    {"OneHot", Domain::kAny, "axis", OneHot, Known(1)},
};

}  // namespace

Rules IndexRules() { return kIndexers; }

}  // namespace nnrt::openvino
