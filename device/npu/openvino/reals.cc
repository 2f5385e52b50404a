#include "device/npu/openvino/reals.h"

#include <algorithm>
#include <vector>

#include "device/npu/openvino/algebra.h"
#include "device/npu/openvino/rule.h"

namespace nnrt::openvino {

namespace {

// One number for all of x, or one for each position on the axis.
Value PerChannel(const Value& x, int axis, const std::vector<double>& numbers) {
  if (numbers.size() == 1) return Scalar(DataType::kFloat32, numbers[0]);
  Dims dims(x.rank(), 1);
  dims[axis] = x.dims[axis];
  return Constant(DataType::kFloat32, dims, numbers);
}

int ChannelAxisOf(const OpView& op, int operand) {
  return op.operand(operand).quantization->per_channel()
             ? BuilderOf(op.node()).ChannelAxis(op, operand)
             : 0;
}

}  // namespace

Value ToReals(const OpView& op, int input, const Value& x) {
  if (x.type == DataType::kFloat16) return Convert(x, DataType::kFloat32);
  if (x.type == DataType::kInt32 && input == 2 &&
      FindRule(op.node())->Has(kWeighted)) {
    std::vector<double> units = op.input(1).quantization->scales;
    for (double& unit : units) unit *= op.input(0).quantization->scales[0];
    return Map("Multiply",
               {Convert(x, DataType::kFloat32), PerChannel(x, 0, units)});
  }
  const Quantization* const entries = op.input(input).quantization;
  if (entries == nullptr) return x;
  const int axis = ChannelAxisOf(op, input);
  const std::vector<double> zeros(entries->zero_points.begin(),
                                  entries->zero_points.end());
  Value steps = Convert(x, DataType::kFloat32);
  if (std::ranges::count(zeros, 0) < std::ssize(zeros)) {
    steps = Map("Subtract", {steps, PerChannel(x, axis, zeros)});
  }
  return Map("Multiply", {steps, PerChannel(x, axis, entries->scales)});
}

Value FromReals(const OpView& op, int output, const Value& y) {
  const TensorView& tensor = op.output(output);
  const Quantization* const entries = tensor.quantization;
  if (entries == nullptr) return Convert(y, tensor.type);
  const Limits steps = LimitsOf(tensor.type);
  const auto real_of = [&](double step) {
    std::vector<double> reals = entries->scales;
    for (size_t i = 0; i < reals.size(); ++i) {
      reals[i] *= step - entries->zero_points[i];
    }
    return PerChannel(y, ChannelAxisOf(op, op.num_inputs() + output), reals);
  };
  const Value quantized =
      Map("FakeQuantize",
          {Convert(y, DataType::kFloat32), real_of(steps.low),
           real_of(steps.high), Scalar(DataType::kFloat32, steps.low),
           Scalar(DataType::kFloat32, steps.high)},
          {{"levels", 256}});
  return Convert(quantized, tensor.type);
}

}  // namespace nnrt::openvino
