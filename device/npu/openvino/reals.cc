#include "device/npu/openvino/reals.h"

#include <algorithm>
#include <vector>

#include "device/npu/openvino/algebra.h"
#include "device/npu/openvino/error.h"
#include "device/npu/openvino/rule.h"

namespace nnrt::openvino {

namespace {

// One number for all of x, or one for each position on the axis.
Value PerChannel(const Value& x, int axis, const std::vector<double>& numbers) {
  if (numbers.size() == 1) return Scalar(OH_NN_FLOAT32, numbers[0]);
  Require(axis >= 0 && axis < x.rank() && x.dims[axis] == std::ssize(numbers),
          numbers.size(), " quantisation entries do not suit ",
          ToString(x.dims));
  Dims dims(x.rank(), 1);
  dims[axis] = x.dims[axis];
  return Constant(OH_NN_FLOAT32, dims, numbers);
}

}  // namespace

Value ToReals(const Graph& graph, const Node& node, size_t input,
              const Value& x) {
  const Tensor& tensor = graph.tensors[node.inputs[input]];
  if (tensor.type == OH_NN_FLOAT16) return Convert(x, OH_NN_FLOAT32);
  if (tensor.type == OH_NN_INT32 && input == 2 &&
      FindRule(node)->Has(kWeighted)) {
    std::vector<double> units = graph.tensors[node.inputs[1]].scales;
    for (double& unit : units) {
      unit *= graph.tensors[node.inputs[0]].scales.at(0);
    }
    return Map("Multiply",
               {Convert(x, OH_NN_FLOAT32), PerChannel(x, 0, units)});
  }
  if (!tensor.is_quantized()) return x;
  const int axis = node.channel_axes[input];
  Value steps = Convert(x, OH_NN_FLOAT32);
  if (std::ranges::any_of(tensor.zero_points,
                          [](double zero) { return zero != 0; })) {
    steps = Map("Subtract", {steps, PerChannel(x, axis, tensor.zero_points)});
  }
  return Map("Multiply", {steps, PerChannel(x, axis, tensor.scales)});
}

Value FromReals(const Graph& graph, const Node& node, size_t output,
                const Value& y) {
  const Tensor& tensor = graph.tensors[node.outputs[output]];
  if (!tensor.is_quantized()) return Convert(y, tensor.type);
  const Limits steps = LimitsOf(tensor.type);
  const auto real_of = [&](double step) {
    std::vector<double> reals = tensor.scales;
    for (size_t i = 0; i < reals.size(); ++i) {
      reals[i] *= step - tensor.zero_points[i];
    }
    return PerChannel(y, node.channel_axes[node.inputs.size() + output], reals);
  };
  const Value quantized =
      Map("FakeQuantize",
          {Convert(y, OH_NN_FLOAT32), real_of(steps.low), real_of(steps.high),
           Scalar(OH_NN_FLOAT32, steps.low), Scalar(OH_NN_FLOAT32, steps.high)},
          {{"levels", 256}});
  return Convert(quantized, tensor.type);
}

}  // namespace nnrt::openvino
