#include "device/npu/openvino/algebra.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <utility>

#include "device/npu/openvino/error.h"

namespace nnrt::openvino {

namespace {

const Dims& ToChannelsFirst() {
  static const Dims& order = *new Dims{0, 3, 1, 2};
  return order;
}

bool IsWideInteger(DataType type) {
  return type == DataType::kInt32 || type == DataType::kInt64;
}

// Turns all the operands to NCHW, if one of them came from there.
bool FollowImage(Values& operands) {
  const auto is_image = [](const Value& x) {
    return x.channels_first != nullptr;
  };
  if (std::ranges::none_of(operands, is_image) ||
      std::ranges::any_of(operands,
                          [](const Value& x) { return x.rank() > 4; })) {
    return false;
  }
  for (Value& x : operands) {
    if (x.rank() > 0) x = ChannelsFirst(AlongAxis(x, 4 - x.rank(), 4));
  }
  return true;
}

}  // namespace

int Axis(int64_t axis, int rank) {
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Dims Axes(const Dims& axes, int rank) {
  Dims result;
  for (const int64_t axis : axes) result.push_back(Axis(axis, rank));
  std::ranges::sort(result);
  result.erase(std::unique(result.begin(), result.end()), result.end());
  return result;
}

Dims Sequence(int64_t begin, int64_t end) {
  Dims result(std::max<int64_t>(end - begin, 0));
  std::iota(result.begin(), result.end(), begin);
  return result;
}

Dims Part(const Dims& dims, int begin, int end) {
  return {dims.begin() + begin, dims.begin() + end};
}

Value Reshape(const Value& x, const Dims& dims) {
  if (dims == x.dims) return x;
  Require(CountOf(dims) == x.size(), "the elements of ", ToString(x.dims),
          " do not fit ", ToString(dims));
  if (x.size() == 0) return Constant(x.type, dims, {});
  return Make("Reshape", {x, List(dims)}, {{"special_zero", false}});
}

Value AlongAxis(const Value& x, int first, int rank) {
  Dims dims(rank, 1);
  std::ranges::copy(x.dims, dims.begin() + first);
  return Reshape(x, dims);
}

Value Transpose(const Value& x, const Dims& order) {
  if (order == Sequence(0, x.rank())) return x;
  if (x.channels_first != nullptr && order == ToChannelsFirst()) {
    return *x.channels_first;
  }
  Value y = Make("Transpose", {x, List(order)});
  if (order == Dims{0, 2, 3, 1}) y.channels_first = std::make_shared<Value>(x);
  return y;
}

Value ChannelsFirst(const Value& image) {
  return Transpose(image, ToChannelsFirst());
}

Value ChannelsLast(const Value& image) {
  return Transpose(image, {0, 2, 3, 1});
}

Value Slice(const Value& x, int axis, int64_t start, int64_t count,
            int64_t step) {
  Dims dims = x.dims;
  dims[axis] = count;
  if (CountOf(dims) == 0) return Constant(x.type, dims, {});
  if (count == 1) step = 1;
  if (dims == x.dims && step == 1) return x;
  const int64_t stop = start + (count - 1) * step + (step > 0 ? 1 : -1);
  return Make("Slice",
              {x, List({start}), List({stop < 0 ? -x.dims[axis] - 1 : stop}),
               List({step}), List({axis})});
}

Value Take(const Value& x, int axis, const Dims& indices) {
  if (indices == Sequence(0, x.dims[axis])) return x;
  return Make("Gather", {x, List(indices), Scalar(DataType::kInt64, axis)});
}

Value Concat(Values parts, int axis) {
  std::erase_if(parts, [](const Value& x) { return x.size() == 0; });
  if (!FollowImage(parts)) return Make("Concat", parts, {{"axis", axis}});
  return ChannelsLast(
      Make("Concat", parts, {{"axis", axis == 0 ? 0 : axis % 3 + 1}}));
}

Value Broadcast(const Value& x, const Dims& dims) {
  if (dims == x.dims || dims.empty()) return x;
  CountOf(dims);
  return Make("Broadcast", {x, List(dims)}, {{"mode", "bidirectional"}});
}

Value Pad(const Value& x, const Dims& before, const Dims& after,
          const Value& filler) {
  Dims dims = x.dims;
  for (int axis = 0; axis < x.rank(); ++axis) {
    dims[axis] += before[axis] + after[axis];
  }
  if (dims == x.dims) return x;
  if (x.size() == 0) return Broadcast(filler, dims);
  if (IsFloat(x.type) && filler.is_constant()) {
    return Make("Pad", {x, List(before), List(after), filler},
                {{"pad_mode", "constant"}});
  }
  // Pad takes its value as a constant float.
  Value y = x;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto margin = [&](int64_t extent) {
      Dims shape = y.dims;
      shape[axis] = extent;
      return Broadcast(filler, shape);
    };
    if (dims[axis] != x.dims[axis]) {
      y = Concat({margin(before[axis]), y, margin(after[axis])}, axis);
    }
  }
  return y;
}

Value MatMul(const Value& a, const Value& b, bool transpose_a,
             bool transpose_b) {
  const Value y =
      Make("MatMul", {a, b},
           {{"transpose_a", transpose_a}, {"transpose_b", transpose_b}});
  // OpenVINO leaves sums of no terms unwritten.
  return a.size() == 0 ? Broadcast(Scalar(y.type, 0), y.dims) : y;
}

Value Map(const char* operation, Values inputs,
          std::initializer_list<Setting> settings) {
  const bool turned = FollowImage(inputs);
  const Value y = Make(operation, inputs, settings);
  return turned ? ChannelsLast(y) : y;
}

Value Map(const char* operation, const Value& x, double y) {
  return Map(operation, {x, Scalar(x.type, y)});
}

Value Convert(const Value& x, DataType type) {
  if (x.type == type) return x;
  return Map("Convert", {x}, {{"destination_type", OpenVinoName(type)}});
}

Value Divide(const Value& x, const Value& y) {
  Value quotient = Map("Divide", {x, y}, {{"m_pythondiv", false}});
  KeepAsDivision(quotient.channels_first ? *quotient.channels_first : quotient);
  return quotient;
}

Value Affine(const Value& x, double scale, double shift) {
  const Value scaled = scale == 1 ? x : Map("Multiply", x, scale);
  return shift == 0 ? scaled : Map("Add", scaled, shift);
}

Value Maximum(const Value& x, const Value& y) {
  if (!IsWideInteger(x.type)) return Map("Maximum", {x, y});
  // OpenVINO fuses a Maximum and the products around it into activations, such
  // as LeakyRelu, which it computes in floats. This is exact even if it wraps.
  return Map("Add", {x, Map("Subtract", {y, Map("Minimum", {x, y})})});
}

Value Relu(const Value& x) {
  return IsFloat(x.type) ? Map("Relu", {x}) : Maximum(x, Scalar(x.type, 0));
}

Value Clamp(const Value& x, double low, double high) {
  if (IsFloat(x.type)) return Map("Clamp", {x}, {{"min", low}, {"max", high}});
  const Limits limits = LimitsOf(x.type);
  const Value raised = low <= limits.low ? x : Maximum(x, Scalar(x.type, low));
  return high >= limits.high ? raised : Map("Minimum", raised, high);
}

Value IsNonZero(const Value& x) {
  return x.type == DataType::kBool ? x : Map("NotEqual", x, 0);
}

Value ZeroIfNan(const Value& x) {
  // The CPU plug-in's IsNaN is always true once it is fused with other steps.
  return Select(Map("Equal", {x, x}), x, Scalar(x.type, 0));
}

Value Select(const Value& condition, const Value& x, const Value& y) {
  if (!IsWideInteger(x.type)) return Map("Select", {condition, x, y});
  // Select passes integers through floats. These products and sums are exact.
  const auto where = [](const Value& flags, const Value& value) {
    return Map("Multiply", {Convert(flags, value.type), value});
  };
  return Map("Add",
             {where(condition, x), where(Map("LogicalNot", {condition}), y)});
}

Value Any(const Value& flags) {
  if (flags.size() == 0) return Scalar(DataType::kBool, 0);
  return Make("ReduceLogicalOr", {Reshape(flags, {flags.size()}), List({0})},
              {{"keep_dims", false}});
}

Limits LimitsOf(DataType type) {
  if (type == DataType::kBool) return {0, 1};
  const bool is_signed = type <= DataType::kInt64;
  const double end =
      std::ldexp(1, 8 * static_cast<int>(SizeOf(type)) - (is_signed ? 1 : 0));
  return {is_signed ? -end : 0, std::floor(std::nextafter(end, 0))};
}

double Saturate(double value, DataType type) {
  if (IsFloat(type)) return value;
  if (type == DataType::kBool) return value != 0 ? 1 : 0;
  const Limits limits = LimitsOf(type);
  return std::isnan(value)
             ? 0
             : std::clamp(std::trunc(value), limits.low, limits.high);
}

}  // namespace nnrt::openvino
