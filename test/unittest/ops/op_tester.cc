#include "test/unittest/ops/op_tester.h"

#include "device/reference/evaluate.h"
#include "device/reference/reference_device.h"
#include "ops/inference.h"
#include "ops/registry.h"

namespace nnrt {

namespace {

MATCHER_P3(OutputMatches, output, property, matcher,
           ::testing::PrintToString(matcher)) {
  if (!arg.ok()) {
    *result_listener << arg.status();
    return false;
  }
  const auto found = property(arg->at(output));
  *result_listener << "found " << ::testing::PrintToString(found);
  return ::testing::Value(found, matcher);
}

std::vector<float> Floats(const Tensor& tensor) {
  if (!tensor.is_constant()) return {};
  std::vector<float> values(tensor.shape.NumElements());
  ConvertElements(tensor.type, tensor.data.data(), DataType::kFloat32,
                  values.data(), std::ssize(values));
  return values;
}

absl::Status SetByName(OpBuilder& builder, const std::string& name,
                       const std::vector<double>& values) {
  for (const ParamSpec& param : builder.signature().params) {
    if (param.name != name) continue;
    Attribute value;
    if (IsFloat(param.type)) {
      value.floats.assign(values.begin(), values.end());
    } else {
      value.ints.assign(values.begin(), values.end());
    }
    return builder.SetAttribute(param, value);
  }
  return absl::NotFoundError(name);
}

}  // namespace

Tensor MakeConstant(DataType type, const Shape& shape,
                    const std::vector<double>& values) {
  OutputBuffer storage;
  EXPECT_THAT(storage.Claim({type, {std::ssize(values)}}), IsOk());
  ConvertElements(DataType::kFloat64, values.data(), type, storage.view().data,
                  std::ssize(values));
  return {.type = type, .shape = shape, .data = storage.Release()};
}

OpTester& OpTester::Add(std::vector<uint32_t>& list, Tensor tensor) {
  list.push_back(tensors_.size());
  tensors_.push_back(std::move(tensor));
  return *this;
}

OpTester& OpTester::Input(const Shape& shape, DataType type) {
  return Add(inputs_, {.type = type, .shape = shape});
}

OpTester& OpTester::Constant(const Shape& shape,
                             const std::vector<double>& values, DataType type) {
  return Add(inputs_, MakeConstant(type, shape, values));
}

OpTester& OpTester::Ints(const std::vector<double>& values) {
  return Constant({std::ssize(values)}, values, DataType::kInt64);
}

OpTester& OpTester::Output(const Shape& shape, DataType type) {
  return Add(outputs_, {.type = type, .shape = shape});
}

OpTester& OpTester::Param(OH_NN_TensorType role, DataType type,
                          const std::vector<double>& values) {
  const Shape shape = values.size() == 1 ? Shape() : Shape{std::ssize(values)};
  return Param(role, MakeConstant(type, shape, values));
}

OpTester& OpTester::Param(OH_NN_TensorType role, Tensor tensor) {
  tensor.role = role;
  return Add(params_, std::move(tensor));
}

OpTester& OpTester::Attr(const char* name, const std::vector<double>& values) {
  attributes_.emplace_back(name, values);
  return *this;
}

OpTester& OpTester::Quantized(const Quantization& entries) {
  tensors_.back().quantization = std::make_shared<Quantization>(entries);
  return *this;
}

OpTester& OpTester::Format(OH_NN_Format format) {
  tensors_.back().format = format;
  return *this;
}

absl::StatusOr<Graph> OpTester::MakeGraph() const {
  if (outputs_.empty()) return OpTester(*this).Output().MakeGraph();
  std::unique_ptr<OpBuilder> builder = CreateBuilder(type_);
  if (builder == nullptr) return absl::NotFoundError("no such operator");
  NNRT_RETURN_IF_ERROR(builder->Build(params_, inputs_, outputs_, tensors_));
  for (const auto& [name, values] : attributes_) {
    NNRT_RETURN_IF_ERROR(SetByName(*builder, name, values));
  }
  Graph graph = {.tensors = tensors_};
  graph.nodes.push_back({.op = std::move(builder),
                         .inputs = {inputs_.begin(), inputs_.end()},
                         .outputs = {outputs_.begin(), outputs_.end()}});
  for (const TensorId id : graph.nodes[0].inputs) {
    if (!tensors_[id].is_constant()) graph.inputs.push_back(id);
  }
  graph.outputs.assign(outputs_.begin(), outputs_.end());
  return graph;
}

OpTester::Outputs OpTester::Infer() const {
  NNRT_ASSIGN_OR_RETURN(Graph graph, MakeGraph());
  NNRT_RETURN_IF_ERROR(InferGraph(graph, reference::EvaluateConstant));
  std::vector<Tensor> outputs;
  for (const TensorId id : graph.outputs) outputs.push_back(graph.tensors[id]);
  return outputs;
}

OpTester::Outputs OpTester::Run() const {
  NNRT_ASSIGN_OR_RETURN(Graph graph, MakeGraph());
  if (!graph.inputs.empty()) {
    return absl::InternalError("an input has no value");
  }
  NNRT_RETURN_IF_ERROR(InferGraph(graph, reference::EvaluateConstant));
  NNRT_ASSIGN_OR_RETURN(const auto model,
                        reference::CreateDevice()->Prepare(graph, {}));
  NNRT_ASSIGN_OR_RETURN(const auto execution, model->CreateExecution());
  std::vector<OutputBuffer> results(graph.outputs.size());
  NNRT_RETURN_IF_ERROR(execution->Run({}, absl::MakeSpan(results), {}));
  std::vector<Tensor> outputs;
  outputs.reserve(results.size());
  for (OutputBuffer& result : results) {
    outputs.push_back({.type = result.view().type,
                       .shape = result.view().shape,
                       .data = result.Release()});
  }
  return outputs;
}

OutputsMatcher HasShape(const Shape& shape, int output) {
  return OutputMatches(
      output, [](const Tensor& tensor) { return tensor.shape; }, shape);
}

OutputsMatcher HasType(DataType type, int output) {
  return OutputMatches(
      output,
      [](const Tensor& tensor) { return std::string(Name(tensor.type)); },
      Name(type));
}

OutputsMatcher HasValues(const std::vector<double>& values, int output) {
  const std::vector<float> floats(values.begin(), values.end());
  return OutputMatches(
      output, Floats,
      ::testing::Matcher<const std::vector<float>&>(
          ::testing::Pointwise(::testing::NanSensitiveFloatEq(), floats)));
}

}  // namespace nnrt
