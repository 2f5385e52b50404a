// A stopped run ends inside a long reference kernel, and not after it.
#include <vector>

#include "device/reference/evaluate.h"
#include "ops/elementwise/quantize.h"
#include "ops/extension_types.h"
#include "ops/reduce/series.h"
#include "ops/registry.h"
#include "ops/shape/scatter.h"
#include "ops/shape/unique.h"
#include "test/unittest/ops/op_tester.h"

namespace nnrt {

namespace {

using enum DataType;

constexpr int64_t kLong = 1 << 17;

Tensor Zeros(const Shape& shape, DataType type = kFloat32) {
  return MakeConstant(type, shape, std::vector<double>(shape.NumElements()));
}

Tensor Ints(const std::vector<double>& values) {
  return MakeConstant(kInt64, {std::ssize(values)}, values);
}

absl::Status ComputeStopped(OpType type, const std::vector<Tensor>& operands,
                            size_t output_count) {
  Graph graph;
  Node node = {.op = CreateBuilder(type)};
  std::vector<TensorView> inputs;
  for (const Tensor& operand : operands) {
    node.inputs.push_back(graph.AddTensor(operand));
    inputs.push_back(operand.View());
  }
  while (node.outputs.size() < output_count) {
    node.outputs.push_back(graph.AddTensor({}));
  }
  std::vector<TensorView> outputs(output_count);
  std::vector<OutputBuffer> results(output_count);
  StopToken stop;
  stop.Cancel();
  reference::Environment environment;
  environment.set_stop(stop);
  return reference::InferAndCompute(
      {graph, node, inputs, absl::MakeSpan(outputs)}, absl::MakeSpan(results),
      environment);
}

TEST(StopTest, LongKernelsNoticeIt) {
  const Tensor line = Zeros({kLong});
  const Tensor indices = Zeros({kLong}, kInt64);
  const Tensor tuples = Zeros({kLong, 1}, kInt64);
  const Tensor one = MakeConstant(kFloat32, {}, {1});
  const struct {
    OpType type;
    std::vector<Tensor> inputs;
    size_t outputs = 1;
  } cases[] = {
      {OH_NN_OPS_ADD, {line, line}},
      {OH_NN_OPS_ARG_MAX, {line}},
      {OH_NN_OPS_CONCAT, {line, line}},
      {OH_NN_OPS_ERF, {line}},
      {OH_NN_OPS_GATHER, {line, indices, Ints({0})}},
      {OH_NN_OPS_GATHER_ND, {line, tuples}},
      {OH_NN_OPS_LESS, {line, line}},
      {OH_NN_OPS_MATMUL, {Zeros({2, kLong}), Zeros({kLong, 2})}},
      {OH_NN_OPS_REDUCE_SUM, {line, Ints({0})}},
      {OH_NN_OPS_SCATTER_ND, {tuples, line, Ints({1})}},
      {OH_NN_OPS_SOFTMAX, {line}},
      {OH_NN_OPS_TOP_K, {line, Ints({kLong})}, 2},
      {OH_NN_OPS_WHERE, {Zeros({kLong}, kBool), line, line}},
      {kOpCumulate, {line, Ints({0})}},
      {kOpGatherElements, {line, indices}},
      {kOpNonZero, {line}},
      {kOpProgression, {Zeros({}), MakeConstant(kFloat32, {}, {kLong}), one}},
      {kOpQuantizeLinear, {line, one, Zeros({}, kUint8)}},
      {kOpScatterSlices, {line, tuples, line}},
      {kOpUnique, {line}, 3},
  };
  for (const auto& [type, inputs, outputs] : cases) {
    const absl::Status status = ComputeStopped(type, inputs, outputs);
    EXPECT_TRUE(absl::IsCancelled(status)) << type << ": " << status;
  }
}

}  // namespace

}  // namespace nnrt
