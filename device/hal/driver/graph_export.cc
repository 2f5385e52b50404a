#include "device/hal/driver/graph_export.h"

#include "ops/registry.h"

namespace nnrt::driver {

namespace {

static_assert(NNRT_DYNAMIC == kDynamic && NNRT_NO_TENSOR == kNoTensor);

std::vector<int32_t> ChannelAxes(const Graph& graph, const Node& node) {
  std::vector<TensorView> views;
  for (const TensorIds* ids : {&node.inputs, &node.outputs}) {
    for (const TensorId id : *ids) {
      views.push_back(id == kNoTensor ? TensorView()
                                      : graph.tensors[id].View());
    }
  }
  const absl::Span<TensorView> all = absl::MakeSpan(views);
  const OpView op(graph, node, all.first(node.inputs.size()),
                  all.subspan(node.inputs.size()));
  std::vector<int32_t> axes(views.size(), -1);
  for (int i = 0; i < std::ssize(views); ++i) {
    const TensorView& view = views[i];
    if (view.quantization != nullptr && view.quantization->per_channel() &&
        view.shape.has_rank()) {
      axes[i] = BuilderOf(node).ChannelAxis(op, i);
    }
  }
  return axes;
}

}  // namespace

ExportedGraph::ExportedGraph(const Graph& graph)
    : graph_(graph), positions_(graph.tensors.size(), NNRT_NO_TENSOR) {
  for (const TensorId id : graph.inputs) inputs_.push_back(AddTensor(id));
  for (const Node& node : graph.nodes) AddNode(node);
  for (const TensorId id : graph.outputs) outputs_.push_back(AddTensor(id));
  exported_ = {.struct_size = sizeof exported_,
               .tensor_count = tensor_list_.size(),
               .tensors = tensor_list_.data(),
               .node_count = node_list_.size(),
               .nodes = node_list_.data(),
               .input_count = inputs_.size(),
               .inputs = inputs_.data(),
               .output_count = outputs_.size(),
               .outputs = outputs_.data()};
}

int32_t ExportedGraph::AddTensor(TensorId id) {
  if (id == kNoTensor) return NNRT_NO_TENSOR;
  if (positions_[id] != NNRT_NO_TENSOR) return positions_[id];
  const Tensor& tensor = graph_.tensors[id];
  NNRT_GraphTensor& exported = tensors_.emplace_back(NNRT_GraphTensor{
      .struct_size = sizeof(NNRT_GraphTensor),
      .name = tensor.name.c_str(),
      .type = static_cast<int32_t>(tensor.type),
      .format = tensor.format,
      .rank = tensor.shape.has_rank() ? tensor.shape.rank() : NNRT_DYNAMIC,
      .dims = tensor.shape.dims().data(),
      .data = tensor.data.data(),
      .data_size = tensor.data.size()});
  if (tensor.is_quantized()) {
    exported.quantization_count = tensor.quantization->scales.size();
    exported.scales = tensor.quantization->scales.data();
    exported.zero_points = tensor.quantization->zero_points.data();
  }
  positions_[id] = static_cast<int32_t>(tensor_list_.size());
  tensor_list_.push_back(&exported);
  return positions_[id];
}

void ExportedGraph::AddAttributes(const Node& node, NodeStorage& storage) {
  const std::unique_ptr<OpBuilder> plain = CreateBuilder(node.type());
  const auto& params = SignatureOf(node).params;
  // The lists point into these two.
  storage.values.reserve(params.size());
  storage.attributes.reserve(params.size());
  for (const ParamSpec& param : params) {
    const Attribute& value =
        storage.values.emplace_back(BuilderOf(node).GetAttribute(param));
    storage.attributes.push_back(
        {.struct_size = sizeof(NNRT_Attribute),
         .name = param.name,
         .count = value.size(),
         .ints = value.ints.empty() ? nullptr : value.ints.data(),
         .floats = value.floats.empty() ? nullptr : value.floats.data(),
         .is_default = value == plain->GetAttribute(param)});
    storage.attribute_list.push_back(&storage.attributes.back());
  }
}

void ExportedGraph::AddNode(const Node& node) {
  NodeStorage& storage = nodes_.emplace_back();
  for (const TensorIds* ids : {&node.inputs, &node.outputs}) {
    for (const TensorId id : *ids) storage.operands.push_back(AddTensor(id));
  }
  storage.channel_axes = ChannelAxes(graph_, node);
  AddAttributes(node, storage);
  for (const Graph& subgraph : node.subgraphs) {
    storage.subgraphs.push_back(std::make_unique<ExportedGraph>(subgraph));
    storage.subgraph_list.push_back(storage.subgraphs.back()->get());
  }
  storage.node = {.struct_size = sizeof(NNRT_Node),
                  .type = node.type(),
                  .type_name = node.op->name(),
                  .is_standard = IsStandard(BuilderOf(node)),
                  .index = node.index,
                  .name = node.name.c_str(),
                  .input_count = node.inputs.size(),
                  .inputs = storage.operands.data(),
                  .output_count = node.outputs.size(),
                  .outputs = storage.operands.data() + node.inputs.size(),
                  .channel_axes = storage.channel_axes.data(),
                  .attribute_count = storage.attribute_list.size(),
                  .attributes = storage.attribute_list.data(),
                  .subgraph_count = storage.subgraph_list.size(),
                  .subgraphs = storage.subgraph_list.data(),
                  .capture_count = static_cast<size_t>(node.captures)};
  node_list_.push_back(&storage.node);
}

}  // namespace nnrt::driver
