// Operators that change a tensor's quantisation, and ONNX's on plain integers.
#include <algorithm>

#include "device/npu/openvino/algebra.h"
#include "device/npu/openvino/error.h"
#include "device/npu/openvino/rule.h"

namespace nnrt::openvino {

namespace {

Value AsReal(const Value& x) { return Convert(x, DataType::kFloat32); }

Value Centred(const Value& x, const Value& zero_point) {
  return Map("Subtract", {AsReal(x), AsReal(zero_point)});
}

Value ToSteps(const Value& x, const Value& scale, const Value& zero_point) {
  const Value steps =
      ZeroIfNan(Map("Round", {Divide(x, scale)}, {{"mode", "half_to_even"}}));
  const Limits limits = LimitsOf(zero_point.type);
  return Convert(
      Clamp(Map("Add", {steps, AsReal(zero_point)}), limits.low, limits.high),
      zero_point.type);
}

// The conversions around every rule are all that it takes.
Results QuantDTypeCast(const Op& op) { return op[0]; }

Results QuantizeLinear(const Op& op) { return ToSteps(op[0], op[1], op[2]); }

Results DequantizeLinear(const Op& op) {
  return Map("Multiply", {Centred(op[0], op[2]), op[1]});
}

Results DynamicQuantizeLinear(const Op& op) {
  const Value zero = Scalar(DataType::kFloat32, 0);
  const Value all =
      Concat({Reshape(op[0], {op[0].size()}), Reshape(zero, {1})}, 0);
  const Value low = Make("ReduceMin", {all, List({0})}, {{"keep_dims", false}});
  const Value high =
      Make("ReduceMax", {all, List({0})}, {{"keep_dims", false}});
  const Value range =
      Select(Map("Equal", {low, high}), Scalar(DataType::kFloat32, 1),
             Map("Subtract", {high, low}));
  const Value scale = Divide(range, Scalar(DataType::kFloat32, 255));
  const Value zero_point =
      ToSteps(Map("Negative", {low}), scale, Scalar(DataType::kUint8, 0));
  return {ToSteps(op[0], scale, zero_point), scale, zero_point};
}

Results Reinterpret(const Op& op) {
  const DataType type = op.output().type;
  if (type == op[0].type) return op[0];
  const Value x = AsReal(op[0]);
  const Value wraps =
      type == DataType::kInt8 ? Map("Greater", x, INT8_MAX) : Map("Less", x, 0);
  return Convert(
      Select(wraps, Affine(x, 1, type == DataType::kInt8 ? -256 : 256), x),
      type);
}

Results MatMulInteger(const Op& op) {
  // So many products of two bytes add up exactly in a float.
  constexpr int64_t kExactDepth = (1 << 24) / (255 * 255) / 32 * 32;
  const Value a = Centred(op[0], op.Single(2));
  const Value b = Centred(op[1], Reshape(op[3], {op[3].size()}));
  const int last = Axis(-1, a.rank());
  const int64_t depth = a.dims[last];
  Value sums;
  for (int64_t start = 0; start == 0 || start < depth; start += kExactDepth) {
    const int64_t count = std::min(kExactDepth, depth - start);
    const Value part =
        Convert(MatMul(Slice(a, last, start, count), Slice(b, 0, start, count)),
                DataType::kInt32);
    sums = start == 0 ? part : Map("Add", {sums, part});
  }
  return sums;
}

constexpr Rule kQuantizers[] = {
    {"DequantizeLinear", Domain::kStored, "", DequantizeLinear},
    {"DynamicQuantizeLinear", Domain::kStored, "", DynamicQuantizeLinear},
    {"MatMulInteger", Domain::kStored, "", MatMulInteger, Known(),
     kNeedsFloat32},
    {"QuantDTypeCast", Domain::kReals, "source_type target_type axis",
     QuantDTypeCast},
    {"QuantizeLinear", Domain::kStored, "", QuantizeLinear},
    {"Reinterpret", Domain::kStored, "", Reinterpret},
};

}  // namespace

Rules QuantizeRules() { return kQuantizers; }

}  // namespace nnrt::openvino
