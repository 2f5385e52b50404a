#include "device/hal/driver/graph_import.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "graph/limits.h"
#include "ops/registry.h"

namespace nnrt::driver {

namespace {

absl::StatusOr<Tensor> ImportTensor(const NNRT_GraphTensor& tensor) {
  NNRT_RETURN_IF_ERROR(CheckInRange("type", tensor.type, 0, OH_NN_FLOAT64));
  NNRT_RETURN_IF_ERROR(
      CheckInRange("format", tensor.format, 0, OH_NN_FORMAT_ND));
  Tensor imported = {.name = tensor.name == nullptr ? "" : tensor.name,
                     .type = static_cast<DataType>(tensor.type),
                     .data = Buffer(nullptr, tensor.data, tensor.data_size),
                     .format = static_cast<OH_NN_Format>(tensor.format)};
  NNRT_ASSIGN_OR_RETURN(imported.shape, ImportShape(tensor.rank, tensor.dims));
  const size_t count = tensor.quantization_count;
  if (count == 0) return imported;
  const Dims& dims = imported.shape.dims();
  const bool fits_an_axis =
      count == 1 || !imported.shape.IsStatic() ||
      std::count(dims.begin(), dims.end(), static_cast<int64_t>(count)) != 0;
  if (tensor.scales == nullptr || tensor.zero_points == nullptr ||
      !fits_an_axis || std::cmp_greater(count, kMaxElements)) {
    return InvalidError(count,
                        " quantisation entries are missing, or fit no axis of ",
                        imported.shape.ToString());
  }
  imported.quantization = std::make_shared<Quantization>(
      Quantization{{tensor.scales, tensor.scales + count},
                   {tensor.zero_points, tensor.zero_points + count}});
  return imported;
}

absl::Status ImportAttribute(const NNRT_Attribute& in, OpBuilder& builder) {
  for (const ParamSpec& param : builder.signature().params) {
    if (absl::string_view(param.name) != in.name) continue;
    Attribute value;
    if (in.ints != nullptr) value.ints.assign(in.ints, in.ints + in.count);
    if (in.floats != nullptr) {
      value.floats.assign(in.floats, in.floats + in.count);
    }
    return builder.SetAttribute(param, value);
  }
  if (in.is_default) return absl::OkStatus();
  return UnsupportedError("the driver does not know ", builder.name(), "'s ",
                          Quoted(in.name));
}

absl::StatusOr<Node> ImportNode(const NNRT_Node& in) {
  std::unique_ptr<OpBuilder> builder = CreateBuilder(in.type);
  if (builder == nullptr) {
    return UnsupportedError("the driver does not know ", in.type_name);
  }
  for (size_t i = 0; i < in.attribute_count; ++i) {
    NNRT_RETURN_IF_ERROR(ImportAttribute(*in.attributes[i], *builder));
  }
  Node node = {.op = std::move(builder),
               .inputs = TensorIds(in.inputs, in.inputs + in.input_count),
               .outputs = TensorIds(in.outputs, in.outputs + in.output_count),
               .index = in.index,
               .name = in.name,
               .captures = static_cast<int32_t>(in.capture_count)};
  for (size_t i = 0; i < in.subgraph_count; ++i) {
    NNRT_ASSIGN_OR_RETURN(node.subgraphs.emplace_back(),
                          ImportGraph(*in.subgraphs[i]));
  }
  return node;
}

}  // namespace

absl::StatusOr<Shape> ImportShape(int32_t rank, const int64_t* dims) {
  if (rank == NNRT_DYNAMIC) return Shape::UnknownRank();
  NNRT_RETURN_IF_ERROR(CheckInRange("rank", rank, 0, kMaxRank));
  if (rank > 0 && dims == nullptr) return InvalidError("'dims' is NULL");
  Shape shape(absl::MakeConstSpan(dims, rank));
  NNRT_RETURN_IF_ERROR(CheckLimits(shape));
  return shape;
}

absl::StatusOr<Tensor> ImportOperand(const NNRT_GraphTensor& tensor) {
  NNRT_RETURN_IF_ERROR(
      CheckInRange("type", tensor.type, OH_NN_BOOL, OH_NN_FLOAT64));
  NNRT_ASSIGN_OR_RETURN(Tensor imported, ImportTensor(tensor));
  imported.data = {};
  return imported;
}

absl::StatusOr<Graph> ImportGraph(const NNRT_Graph& graph) {
  Graph imported;
  for (size_t i = 0; i < graph.tensor_count; ++i) {
    NNRT_ASSIGN_OR_RETURN(imported.tensors.emplace_back(),
                          ImportTensor(*graph.tensors[i]));
  }
  for (size_t i = 0; i < graph.node_count; ++i) {
    NNRT_ASSIGN_OR_RETURN(imported.nodes.emplace_back(),
                          ImportNode(*graph.nodes[i]));
  }
  imported.inputs.assign(graph.inputs, graph.inputs + graph.input_count);
  imported.outputs.assign(graph.outputs, graph.outputs + graph.output_count);
  return imported;
}

CompileOptions ImportOptions(const NNRT_CompileOptions& options) {
  CompileOptions imported = {
      options.float16,
      static_cast<OH_NN_PerformanceMode>(options.performance_mode),
      static_cast<OH_NN_Priority>(options.priority)};
  for (size_t i = 0; i < options.config_count; ++i) {
    const NNRT_Config& config = *options.configs[i];
    imported.configs[config.name].assign(config.value, config.value_size);
  }
  return imported;
}

OH_NN_ReturnCode CodeOf(const absl::Status& failure) {
  if (absl::IsResourceExhausted(failure)) return OH_NN_MEMORY_ERROR;
  if (absl::IsInvalidArgument(failure)) return OH_NN_INVALID_PARAMETER;
  return absl::IsUnimplemented(failure) ? OH_NN_UNSUPPORTED : OH_NN_FAILED;
}

}  // namespace nnrt::driver
