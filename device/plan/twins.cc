#include "device/plan/twins.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "device/plan/graph_index.h"
#include "ops/op_builder.h"

namespace nnrt {

namespace {

// A longer stage has weights of its own, and would be slow to rename.
constexpr size_t kMostNodes = 64;
// Exporters repeat lists and scalars in each layer.
constexpr size_t kMostComparedBytes = 256;

// All that planning the nodes from `begin` to `end` reads of the graph.
std::string KeyOf(const GraphIndex& index, size_t begin, size_t end,
                  std::vector<TensorId>& tensors) {
  std::string key;
  const auto add = [&](TensorId id) {
    const auto found = std::ranges::find(tensors, id);
    absl::StrAppend(&key, " ", id == kNoTensor ? -1 : found - tensors.begin());
    if (id == kNoTensor || found != tensors.end()) return;
    tensors.push_back(id);
    const Tensor& tensor = index.graph->tensors[id];
    absl::StrAppend(&key, tensor.View().ToString(), tensor.format);
    if (tensor.is_quantized() || tensor.data.size() > kMostComparedBytes) {
      absl::StrAppend(&key, "#", id);
    } else if (tensor.is_constant()) {
      key.append("=").append(reinterpret_cast<const char*>(tensor.data.data()),
                             tensor.data.size());
    }
  };
  for (size_t position = begin; position < end; ++position) {
    const Node& node = index.graph->nodes[position];
    absl::StrAppend(&key, ";", BuilderOf(node).Key());
    for (const TensorId id : node.inputs) add(id);
    for (const TensorId id : node.outputs) {
      add(id);
      absl::StrAppend(&key, index.output[id] != GraphIndex::kNone ? "!" : ">",
                      index.last_reader[id] >= static_cast<int64_t>(end));
    }
  }
  return key;
}

}  // namespace

Twins::Twins(const GraphIndex& index, absl::Span<const std::string> tags) {
  std::unordered_map<std::string, size_t> firsts;
  for (size_t cut = 1; cut < index.cuts.size(); ++cut) {
    const size_t begin = index.cuts[cut - 1];
    const size_t end = index.cuts[cut];
    if (end - begin > kMostNodes) continue;
    Twin& twin = stages_[begin];
    std::string key = KeyOf(index, begin, end, twin.tensors);
    for (const TensorId id : twin.tensors) {
      if (!tags.empty()) absl::StrAppend(&key, ";", tags[id]);
    }
    twin.first = firsts.emplace(std::move(key), begin).first->second;
  }
}

size_t Twins::FirstLike(size_t stage) const {
  const auto found = stages_.find(stage);
  return found == stages_.end() ? stage : found->second.first;
}

Renaming Twins::Between(size_t from, size_t to) const {
  if (from == to) return {};
  return {stages_.at(from).tensors, stages_.at(to).tensors};
}

}  // namespace nnrt
