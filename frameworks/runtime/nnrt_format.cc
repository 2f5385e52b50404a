#include "frameworks/runtime/nnrt_format.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include "device/hal/arena_message.h"
#include "frameworks/import/census.h"
#include "frameworks/runtime/errors.h"
#include "frameworks/runtime/metadata_format.h"
#include "graph/limits.h"
#include "interfaces/proto/model_file.pb.h"
#include "ops/registry.h"

namespace nnrt {

namespace {

// Protocol Buffers counts bytes in an int.
constexpr size_t kMaxMetadataSize = std::numeric_limits<int>::max();

constexpr PartField kPartFields[] = {
    {FilePart::kModel, format::File::kGraphFieldNumber, FilePart::kGraph},
    {FilePart::kGraph, format::Graph::kTensorsFieldNumber, FilePart::kTensor},
    {FilePart::kGraph, format::Graph::kNodesFieldNumber, FilePart::kNode},
    {FilePart::kNode, format::Node::kAttributesFieldNumber,
     FilePart::kAttribute},
    {FilePart::kNode, format::Node::kSubgraphsFieldNumber, FilePart::kGraph}};

template <typename List, typename Field>
void Store(const List& list, Field* field) {
  field->Add(list.begin(), list.end());
}

void EncodeData(const Buffer& data, ContainerWriter& writer,
                format::Extent& out) {
  out.set_offset(writer.AddData(data));
  out.set_size(data.size());
}

void EncodeTensor(const Tensor& tensor, ContainerWriter& writer,
                  format::Tensor& out) {
  *out.mutable_name() = tensor.name;
  out.set_type(static_cast<uint32_t>(tensor.type));
  out.set_unknown_rank(!tensor.shape.has_rank());
  Store(tensor.shape.dims(), out.mutable_dims());
  out.set_format(tensor.format);
  if (tensor.is_constant()) {
    EncodeData(tensor.data, writer, *out.mutable_data());
  }
  if (tensor.quantization != nullptr) {
    Store(tensor.quantization->scales, out.mutable_scales());
    Store(tensor.quantization->zero_points, out.mutable_zero_points());
    out.set_ties_to_even(tensor.quantization->ties_to_even);
  }
}

void EncodeOperation(const OpBuilder& builder, format::Node& out) {
  out.set_type(builder.type());
  for (const ParamSpec& param : builder.signature().params) {
    const Attribute value = builder.GetAttribute(param);
    format::Attribute& attribute = *out.add_attributes();
    *attribute.mutable_name() = param.name;
    Store(value.ints, attribute.mutable_ints());
    Store(value.floats, attribute.mutable_floats());
  }
}

void EncodeGraph(const Graph& graph, ContainerWriter& writer,
                 format::Graph& out) {
  for (const Tensor& tensor : graph.tensors) {
    EncodeTensor(tensor, writer, *out.add_tensors());
  }
  for (const Node& node : graph.nodes) {
    format::Node& stored = *out.add_nodes();
    EncodeOperation(BuilderOf(node), stored);
    Store(node.inputs, stored.mutable_inputs());
    Store(node.outputs, stored.mutable_outputs());
    stored.set_index(node.index);
    *stored.mutable_name() = node.name;
    *stored.mutable_file_operator() = node.file_operator;
    for (const Graph& subgraph : node.subgraphs) {
      EncodeGraph(subgraph, writer, *stored.add_subgraphs());
    }
    stored.set_captures(node.captures);
  }
  Store(graph.inputs, out.mutable_inputs());
  Store(graph.outputs, out.mutable_outputs());
  Store(graph.output_names, out.mutable_output_names());
}

absl::StatusOr<Tensor> DecodeTensor(const format::Tensor& in,
                                    Container& container) {
  NNRT_RETURN_IF_ERROR(CheckEnum("OH_NN_DataType", in.type(), OH_NN_FLOAT64));
  NNRT_RETURN_IF_ERROR(CheckEnum("OH_NN_Format", in.format(), OH_NN_FORMAT_ND));
  Tensor tensor = {.name = in.name(),
                   .type = static_cast<DataType>(in.type()),
                   .format = static_cast<OH_NN_Format>(in.format())};
  if (!in.unknown_rank()) {
    tensor.shape = Shape(Dims(in.dims().begin(), in.dims().end()));
  }
  if (in.scales_size() != in.zero_points_size()) {
    return InvalidError("expected as many zero points as scales");
  }
  if (!in.scales().empty()) {
    tensor.quantization = std::make_shared<Quantization>(
        Quantization{{in.scales().begin(), in.scales().end()},
                     {in.zero_points().begin(), in.zero_points().end()},
                     in.ties_to_even()});
  }
  if (!in.has_data()) return tensor;
  NNRT_ASSIGN_OR_RETURN(tensor.data,
                        container.Data(in.data().offset(), in.data().size()));
  if (!tensor.shape.IsStatic() || tensor.shape.NumElements() > kMaxElements ||
      tensor.View().bytes() != tensor.data.size()) {
    return InvalidError(tensor.data.size(), " bytes do not fit ",
                        tensor.View().ToString());
  }
  return tensor;
}

absl::StatusOr<std::unique_ptr<OpBuilder>> DecodeOperation(
    const format::Node& in) {
  std::unique_ptr<OpBuilder> builder = CreateBuilder(in.type());
  if (builder == nullptr) {
    return UnsupportedError("this release has no operator ", in.type());
  }
  const auto& params = builder->signature().params;
  for (const format::Attribute& attribute : in.attributes()) {
    const ParamSpec* param = std::find_if(
        params.begin(), params.end(),
        [&](const ParamSpec& spec) { return attribute.name() == spec.name; });
    if (param == params.end()) {
      return UnsupportedError(builder->name(), " has no attribute ",
                              Quoted(attribute.name()), " in this release");
    }
    NNRT_RETURN_IF_ERROR(builder->SetAttribute(
        *param, {{attribute.ints().begin(), attribute.ints().end()},
                 {attribute.floats().begin(), attribute.floats().end()}}));
  }
  return builder;
}

template <typename Ids>
absl::Status DecodeIds(absl::Span<const int32_t> in, const Graph& graph,
                       TensorId least, Ids& out) {
  for (const int32_t id : in) {
    if (id < least || id >= std::ssize(graph.tensors)) {
      return InvalidError("there is no tensor ", id);
    }
  }
  out.assign(in.begin(), in.end());
  return absl::OkStatus();
}

absl::StatusOr<Graph> DecodeGraph(const format::Graph& in,
                                  Container& container);

absl::StatusOr<Node> DecodeNode(const format::Node& in, const Graph& graph,
                                Container& container) {
  Node node = {.index = in.index(),
               .name = in.name(),
               .file_operator = in.file_operator(),
               .captures = in.captures()};
  NNRT_ASSIGN_OR_RETURN(node.op, DecodeOperation(in));
  NNRT_RETURN_IF_ERROR(DecodeIds(in.inputs(), graph, kNoTensor, node.inputs));
  NNRT_RETURN_IF_ERROR(DecodeIds(in.outputs(), graph, 0, node.outputs));
  NNRT_RETURN_IF_ERROR(
      CheckInRange("captures", node.captures, 0, in.inputs_size()));
  for (const format::Graph& subgraph : in.subgraphs()) {
    NNRT_ASSIGN_OR_RETURN(node.subgraphs.emplace_back(),
                          DecodeGraph(subgraph, container));
  }
  return node;
}

absl::StatusOr<Graph> DecodeGraph(const format::Graph& in,
                                  Container& container) {
  Graph graph;
  for (const format::Tensor& stored : in.tensors()) {
    absl::StatusOr<Tensor> tensor = DecodeTensor(stored, container);
    if (!tensor.ok()) {
      return InContext(absl::StrCat("tensor ", graph.tensors.size()),
                       tensor.status());
    }
    graph.AddTensor(*std::move(tensor));
  }
  for (const format::Node& stored : in.nodes()) {
    absl::StatusOr<Node> node = DecodeNode(stored, graph, container);
    if (!node.ok()) {
      return InContext(absl::StrCat("node ", stored.index()), node.status());
    }
    graph.nodes.push_back(*std::move(node));
  }
  NNRT_RETURN_IF_ERROR(DecodeIds(in.inputs(), graph, 0, graph.inputs));
  NNRT_RETURN_IF_ERROR(DecodeIds(in.outputs(), graph, 0, graph.outputs));
  if (!in.output_names().empty() &&
      in.output_names_size() != in.outputs_size()) {
    return InvalidError("expected ", in.outputs_size(), " output names, found ",
                        in.output_names_size());
  }
  graph.output_names.assign(in.output_names().begin(), in.output_names().end());
  return graph;
}

}  // namespace

absl::StatusOr<FileImage> Encode(const NnrtFile& file) {
  ContainerWriter writer;
  const ArenaMessage<format::File> message;
  format::File& out = *message;
  if (file.graph) EncodeGraph(*file.graph, writer, *out.mutable_graph());
  if (file.graph && file.graph->metadata != nullptr) {
    EncodeMetadata(*file.graph->metadata, *out.mutable_metadata());
  }
  if (file.stamp) {
    format::Cache& cache = *out.mutable_cache();
    *cache.mutable_device() = file.stamp->device;
    cache.set_version(file.stamp->version);
    // A model file leaves it out, so that later releases may do more.
    cache.set_is_optimized(file.graph && file.graph->is_optimized);
    *cache.mutable_model_digest() = file.stamp->model_digest;
    *cache.mutable_options_digest() = file.stamp->options_digest;
    EncodeData(file.device_cache, writer, *cache.mutable_device_data());
  }
  if (out.ByteSizeLong() > kMaxMetadataSize) {
    return UnsupportedError("the graph is over 2 GiB, not counting constants");
  }
  return writer.Finish(out.SerializeAsString());
}

absl::StatusOr<NnrtFile> Decode(const File& bytes) {
  NNRT_ASSIGN_OR_RETURN(Container container, Container::Open(bytes));
  const Buffer& metadata = container.metadata();
  if (metadata.size() > kMaxMetadataSize) {
    return InvalidError("its metadata is over the limit of 2 GiB");
  }
  NNRT_RETURN_IF_ERROR(TakeCensus(metadata, kPartFields));
  const ArenaMessage<format::File> message;
  format::File& in = *message;
  if (!in.ParseFromArray(metadata.data(), static_cast<int>(metadata.size()))) {
    return InvalidError("its metadata is malformed");
  }
  NnrtFile file;
  if (in.has_graph()) {
    NNRT_ASSIGN_OR_RETURN(file.graph, DecodeGraph(in.graph(), container));
    file.graph->is_optimized = in.cache().is_optimized();
    if (in.has_metadata()) {
      NNRT_ASSIGN_OR_RETURN(file.graph->metadata,
                            DecodeMetadata(in.metadata(), *file.graph));
    }
  }
  if (in.has_cache()) {
    const format::Cache& cache = in.cache();
    file.stamp = {cache.device(), cache.version(), cache.model_digest(),
                  cache.options_digest()};
    NNRT_ASSIGN_OR_RETURN(file.device_cache,
                          container.Data(cache.device_data().offset(),
                                         cache.device_data().size()));
  }
  return file;
}

}  // namespace nnrt
