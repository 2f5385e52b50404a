#include "device/npu/openvino/graph.h"

#include <algorithm>
#include <span>

#include "absl/strings/str_cat.h"

namespace nnrt::openvino {

namespace {

Tensor CopyOf(const NNRT_GraphTensor& tensor) {
  const size_t entries = tensor.quantization_count;
  return {.type = static_cast<Type>(tensor.type),
          .format = tensor.format,
          .has_rank = tensor.rank != NNRT_DYNAMIC,
          .dims = {tensor.dims, tensor.dims + std::max(tensor.rank, 0)},
          .data = tensor.data,
          .scales = {tensor.scales, tensor.scales + entries},
          .zero_points = {tensor.zero_points, tensor.zero_points + entries}};
}

Node CopyOf(const NNRT_Node& node) {
  Node copy = {
      .type_name = node.type_name,
      .label = absl::StrCat(node.type_name, " (node ", node.index, ")"),
      .inputs = {node.inputs, node.inputs + node.input_count},
      .outputs = {node.outputs, node.outputs + node.output_count},
      .channel_axes = {node.channel_axes, node.channel_axes + node.input_count +
                                              node.output_count}};
  for (const NNRT_Attribute* from :
       std::span(node.attributes, node.attribute_count)) {
    Attribute& to = copy.attributes[from->name];
    if (from->ints != nullptr) {
      to.ints.assign(from->ints, from->ints + from->count);
    }
    if (from->floats != nullptr) {
      to.floats.assign(from->floats, from->floats + from->count);
    }
    to.is_default = from->is_default;
  }
  return copy;
}

}  // namespace

bool Tensor::is_static() const {
  return has_rank && std::ranges::count(dims, NNRT_DYNAMIC) == 0;
}

bool Tensor::Allows(const Dims& shape) const {
  return !has_rank ||
         std::ranges::equal(dims, shape, [](int64_t declared, int64_t extent) {
           return declared == NNRT_DYNAMIC || declared == extent;
         });
}

Graph::Graph(const NNRT_Graph& source)
    : inputs(source.inputs, source.inputs + source.input_count),
      outputs(source.outputs, source.outputs + source.output_count) {
  for (size_t i = 0; i < source.tensor_count; ++i) {
    tensors.push_back(CopyOf(*source.tensors[i]));
  }
  for (size_t i = 0; i < source.node_count; ++i) {
    nodes.push_back(CopyOf(*source.nodes[i]));
  }
}

}  // namespace nnrt::openvino
