#include "tools/nnrt/check/onnx_wire.h"

#include <utility>

#include "frameworks/import/onnx/tensors.h"
#include "frameworks/runtime/model_file.h"
#include "interfaces/proto/onnx_model.pb.h"

namespace nnrt::cli {

namespace {

namespace wire = onnx::wire;

// Each call gives the AttributeProto.AttributeType.
struct AttributeWriter {
  int operator()(double value) const {
    to.set_f(static_cast<float>(value));
    return 1;
  }
  int operator()(int64_t value) const {
    to.set_i(value);
    return 2;
  }
  int operator()(const std::string& value) const {
    to.set_s(value);
    return 3;
  }
  int operator()(const std::vector<double>& values) const {
    for (const double value : values) to.add_floats(static_cast<float>(value));
    return 6;
  }
  int operator()(const std::vector<int64_t>& values) const {
    for (const int64_t value : values) to.add_ints(value);
    return 7;
  }
  int operator()(const std::vector<std::string>& values) const {
    for (const std::string& value : values) to.add_strings(value);
    return 8;
  }

  wire::Attribute& to;
};

void WriteNode(const OnnxNode& node, wire::Node& to) {
  to.set_op_type(node.op);
  to.set_domain(node.domain);
  for (const std::string& name : node.inputs) to.add_input(name);
  for (const std::string& name : node.outputs) to.add_output(name);
  for (const OnnxAttribute& attribute : node.attributes) {
    wire::Attribute& written = *to.add_attribute();
    written.set_name(attribute.name);
    written.set_type(std::visit(AttributeWriter{written}, attribute.value));
  }
}

void WriteInitializer(const Tensor& tensor, wire::Tensor& to) {
  to.set_name(tensor.name);
  to.set_data_type(OnnxTypeCode(tensor.type));
  for (const int64_t extent : tensor.shape.dims()) to.add_dims(extent);
  to.set_raw_data(tensor.data.data(), tensor.data.size());
}

void WriteInput(const Tensor& tensor, wire::ValueInfo& to) {
  to.set_name(tensor.name);
  wire::TensorType& type = *to.mutable_type()->mutable_tensor_type();
  type.set_elem_type(OnnxTypeCode(tensor.type));
  if (!tensor.shape.has_rank()) return;
  wire::Shape& shape = *type.mutable_shape();
  for (const int64_t extent : tensor.shape.dims()) {
    wire::Dimension& dimension = *shape.add_dim();
    if (extent != kDynamic) dimension.set_dim_value(extent);
  }
}

absl::StatusOr<Graph> Load(const wire::Model& message) {
  const std::string bytes = message.SerializeAsString();
  NNRT_ASSIGN_OR_RETURN(const Buffer file,
                        Buffer::CopyOf(bytes.data(), bytes.size()));
  return LoadModel(file);
}

}  // namespace

int64_t OnnxTypeCode(DataType type) {
  // Every type of the graph has one of the codes before the complex types.
  constexpr int64_t kComplex64 = 14;
  for (int64_t code = 1; code < kComplex64; ++code) {
    if (onnx::ReadDataType(code).value_or(DataType::kUnknown) == type) {
      return code;
    }
  }
  return 0;
}

absl::StatusOr<Graph> ImportModel(const OnnxModel& model) {
  wire::Model message;
  for (const auto& [domain, version] : model.opsets) {
    wire::OperatorSet& set = *message.add_opset_import();
    set.set_domain(domain);
    set.set_version(version);
  }
  wire::Graph& graph = *message.mutable_graph();
  for (const Tensor& input : model.inputs) {
    if (input.is_constant()) {
      WriteInitializer(input, *graph.add_initializer());
    } else {
      WriteInput(input, *graph.add_input());
    }
  }
  for (const OnnxNode& node : model.nodes) WriteNode(node, *graph.add_node());
  for (const std::string& name : model.outputs) {
    graph.add_output()->set_name(name);
  }
  return Load(message);
}

// It is read as the only output of a model, so that it gets all that weights
// do.
absl::StatusOr<Tensor> DecodeOnnxTensor(const Buffer& bytes) {
  wire::Model model;
  model.add_opset_import()->set_version(kOwnOpset);
  wire::Tensor& message = *model.mutable_graph()->add_initializer();
  if (!std::in_range<int>(bytes.size()) ||
      !message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      message.data_type() == 0) {
    return InvalidError(
        "it is not an ONNX tensor, or it is cut short or damaged");
  }
  const std::string name = message.name();
  if (name.empty()) message.set_name("tensor");
  model.mutable_graph()->add_output()->set_name(message.name());
  NNRT_ASSIGN_OR_RETURN(const Graph graph, Load(model));
  Tensor tensor = graph.tensors[graph.outputs[0]];
  tensor.name = name;
  return tensor;
}

}  // namespace nnrt::cli
