#include "device/plan/graph_index.h"

#include <algorithm>
#include <numeric>

#include "ops/nn/transformer.h"
#include "ops/shape/concat.h"

namespace nnrt {

namespace {

constexpr int32_t kNone = GraphIndex::kNone;

std::vector<int32_t> ProducersOf(const Graph& graph) {
  std::vector<int32_t> producers(graph.tensors.size(), kNone);
  for (int32_t position = 0; position < std::ssize(graph.nodes); ++position) {
    for (const TensorId id : graph.nodes[position].outputs) {
      producers[id] = position;
    }
  }
  return producers;
}

// The position of the node that adds to a cache, if `id` only moves its
// result.
int32_t GrowthBehind(const Graph& graph, const std::vector<int32_t>& producers,
                     TensorId id) {
  constexpr int kMostMoves = 8;
  int32_t growth = kNone;
  for (int move = 0; move < kMostMoves && producers[id] != kNone; ++move) {
    const Node& node = graph.nodes[producers[id]];
    if (node.type() == OH_NN_OPS_CONCAT || node.type() == kOpAppend) {
      growth = producers[id];
    } else if (!SignatureOf(node).Has(kMovesData) &&
               node.type() != OH_NN_OPS_CAST) {
      break;
    }
    id = node.inputs[0];
  }
  return producers[id] == kNone && !graph.tensors[id].shape.IsStatic() ? growth
                                                                       : kNone;
}

std::vector<size_t> CutsOf(const Graph& graph,
                           const std::vector<int32_t>& producers) {
  std::vector<size_t> cuts;
  for (size_t position = 0; position < graph.nodes.size(); ++position) {
    const Node& node = graph.nodes[position];
    if (node.type() == kOpCacheAttention) {
      cuts.insert(cuts.end(), {position, position + 1});
    }
    if (node.type() != kOpAttention) continue;
    const int32_t keys =
        GrowthBehind(graph, producers, node.inputs[AttentionBuilder::kKey]);
    const int32_t values =
        GrowthBehind(graph, producers, node.inputs[AttentionBuilder::kValue]);
    if (keys == kNone || values == kNone) continue;
    size_t end = position + 1;
    // Attention writes its result as a transpose after it wants.
    if (end < graph.nodes.size() &&
        graph.nodes[end].type() == OH_NN_OPS_TRANSPOSE) {
      ++end;
    }
    cuts.insert(cuts.end(), {static_cast<size_t>(std::min(keys, values)), end});
  }
  std::ranges::sort(cuts);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  return cuts;
}

// A buffer passes on once a cut lies between its last reader and the next
// writer.
std::vector<TensorId> CarriersOf(const GraphIndex& index) {
  const std::vector<size_t>& cuts = index.cuts;
  const auto part_of = [&](size_t position) -> size_t {
    return std::ranges::upper_bound(cuts, position) - cuts.begin();
  };
  std::vector<TensorId> carrier(index.graph->tensors.size());
  std::iota(carrier.begin(), carrier.end(), 0);
  std::vector<std::vector<TensorId>> freed_by(cuts.size() + 1);
  std::vector<TensorId> free;
  size_t part = 0;
  for (size_t position = 0; position < index.graph->nodes.size(); ++position) {
    for (; part < part_of(position); ++part) {
      free.insert(free.end(), freed_by[part].begin(), freed_by[part].end());
    }
    for (const TensorId id : index.graph->nodes[position].outputs) {
      const int32_t reader = index.last_reader[id];
      if (reader == kNone || part_of(reader) == part) continue;
      if (!free.empty()) {
        carrier[id] = free.back();
        free.pop_back();
      }
      freed_by[part_of(reader)].push_back(carrier[id]);
    }
  }
  return carrier;
}

}  // namespace

TensorId GrowsFrom(const Node& node, size_t output) {
  if (node.type() == OH_NN_OPS_CONCAT) return node.inputs[0];
  return node.type() == kOpCacheAttention && output > 0
             ? node.inputs[CacheAttentionBuilder::kPastKeys + output - 1]
             : kNoTensor;
}

GraphIndex::GraphIndex(const Graph& indexed, absl::Span<const std::string> tags)
    : graph(&indexed),
      last_reader(indexed.tensors.size(), kNone),
      output(indexed.tensors.size(), kNone) {
  for (auto i = static_cast<int32_t>(indexed.outputs.size()); i-- > 0;) {
    output[indexed.outputs[i]] = i;
  }
  for (int32_t position = 0; position < std::ssize(indexed.nodes); ++position) {
    for (const TensorId id : indexed.nodes[position].inputs) {
      if (id != kNoTensor) last_reader[id] = position;
    }
  }
  cuts = CutsOf(indexed, ProducersOf(indexed));
  carrier = CarriersOf(*this);
  twins = Twins(*this, tags);
}

std::optional<int> GraphIndex::GrowthAxis(size_t input, size_t result) const {
  const TensorId id = graph->outputs[result];
  const Tensor& whole = graph->tensors[id];
  const TensorId past = graph->inputs[input];
  const auto node = std::ranges::find_if(graph->nodes, [&](const Node& any) {
    const auto at = std::ranges::find(any.outputs, id);
    return at != any.outputs.end() &&
           GrowsFrom(any, at - any.outputs.begin()) == past;
  });
  if (node == graph->nodes.end() ||
      std::ranges::count(graph->outputs, id) > 1 ||
      std::ranges::count(graph->outputs, past) > 0 || whole.is_quantized() ||
      whole.shape.rank() < 1) {
    return std::nullopt;
  }
  if (node->type() == kOpCacheAttention) {
    return CacheAttentionBuilder::kTokenAxis;
  }
  return *NormalizeAxis("axis", AttrsOf<ConcatAttrs>(*node).axis,
                        whole.shape.rank());
}

std::vector<LiveValue> GraphIndex::FirstValues() const {
  std::vector<LiveValue> live;
  live.reserve(graph->tensors.size());
  for (const Tensor& tensor : graph->tensors) {
    live.push_back({tensor.View(), tensor.is_constant()});
  }
  return live;
}

}  // namespace nnrt
