#include "frameworks/compiler/widen.h"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "device/reference/evaluate.h"
#include "frameworks/compiler/narrow.h"
#include "frameworks/writer/graph_writer.h"
#include "frameworks/writer/narrow_weights.h"
#include "ops/elementwise/convert.h"
#include "ops/extension_types.h"
#include "ops/inference.h"
#include "ops/nn/conv.h"

namespace nnrt {

namespace {

constexpr DataType kWide = DataType::kFloat32;

// The widened constants of all subgraphs, by the address and size of the
// originals.
using Constants = std::map<std::pair<const std::byte*, size_t>, Buffer>;

// Each FLOAT16 tensor keeps its id, and may gain a wide twin. It is then cast
// from that twin, and the casts that nothing reads are pruned.
class Widener : public GraphWriter {
 public:
  Widener(Graph& graph, Constants& constants)
      : GraphWriter(graph),
        graph_(graph),
        constants_(constants),
        halves_(graph.tensors.size()) {}

  // Before Run: the input will be given wide.
  void TakeWide(size_t input) {
    const TensorId id = graph_.inputs[input];
    graph_.inputs[input] = AddTwin(id);
    Narrow(id);
  }

  void Run() {
    for (Node& node : std::exchange(graph_.nodes, {})) {
      SetOrigin(node);
      if (!node.subgraphs.empty()) {
        WidenSubgraphs(node);
      } else if (node.type() == OH_NN_OPS_CAST && IsHalf(node.outputs[0])) {
        SeeThroughCast(node);
      } else if (ShouldWiden(node)) {
        Widen(node);
      } else {
        Keep(node);
      }
    }
  }

  // These two come after Run.
  bool ComputesWide(size_t output) const {
    return IsComputedWide(graph_.outputs[output]);
  }
  void GiveWide(size_t output) {
    graph_.outputs[output] = Twin(graph_.outputs[output]);
  }

 private:
  struct Narrowed {
    TensorId twin = kNoTensor;
    // The twin is the original, and no mere copy.
    bool is_computed_wide = false;
    // The model itself asked for FLOAT16's rounding.
    bool is_cast = false;
  };

  bool IsHalf(TensorId id) const {
    return id != kNoTensor && type(id) == DataType::kFloat16;
  }
  bool IsComputedWide(TensorId id) const {
    return IsHalf(id) && halves_[id].is_computed_wide;
  }
  bool HasHalf(const TensorIds& ids) const {
    return std::ranges::any_of(ids, [&](TensorId id) { return IsHalf(id); });
  }

  TensorId AddWideCopy(TensorId id) {
    const Tensor& half = tensor(id);
    return AddTensor({.name = half.name,
                      .type = kWide,
                      .shape = half.shape,
                      .format = half.format});
  }
  TensorId AddTwin(TensorId id) {
    halves_[id] = {AddWideCopy(id), true};
    return halves_[id].twin;
  }

  void KeepCast(TensorId from, TensorId to) {
    Keep(origin().StandIn(
        CastBuilder::Make(),
        {from, Scalar(DataType::kInt32, static_cast<int>(type(to)))}, {to}));
  }
  void Narrow(TensorId id) { KeepCast(halves_[id].twin, id); }

  // The narrow values, in FLOAT32.
  TensorId Converted(TensorId id) {
    const TensorId copy = AddWideCopy(id);
    // A large matrix is folded later, unless it can stay narrow.
    if (!IsConstant(id) || IsWorthKeepingNarrow(tensor(id))) {
      KeepCast(id, copy);
      return copy;
    }
    const Buffer narrow = tensor(id).data;
    Buffer& wide = constants_[{narrow.data(), narrow.size()}];
    if (!wide.has_value()) {
      wide = tensor(Constant(kWide, shape(id), type(id), narrow.data())).data;
    }
    tensor(copy).data = wide;
    return copy;
  }

  TensorId Twin(TensorId id) {
    if (halves_[id].twin == kNoTensor) halves_[id].twin = Converted(id);
    return halves_[id].twin;
  }

  // An importer casts the results of its formulas too.
  bool IsModelsOwn(const Node& cast) const {
    const Node* source = Producer(cast.inputs[0]);
    while (source != nullptr && SignatureOf(*source).Has(kMovesData)) {
      source = Producer(source->inputs[0]);
    }
    return source == nullptr || source->index != cast.index ||
           source->name != cast.name;
  }

  void SeeThroughCast(const Node& node) {
    const TensorId x = node.inputs[0];
    Narrowed& y = halves_[node.outputs[0]];
    y.is_cast = IsModelsOwn(node);
    y.is_computed_wide = true;
    if (tensor(x).format == tensor(node.outputs[0]).format &&
        (IsHalf(x) || type(x) == kWide)) {
      y.twin = IsHalf(x) ? Twin(x) : x;
    } else {
      y.twin = AddWideCopy(node.outputs[0]);
      KeepCast(IsHalf(x) ? Twin(x) : x, y.twin);
    }
    Keep(node);
  }

  bool ShouldWiden(const Node& node) const {
    if (node.type() == kOpBitCast || node.type() == OH_NN_OPS_ASSERT ||
        node.type() == kOpBlockMatMul || node.type() == kOpBlockGather ||
        node.type() == kOpCacheAttention) {
      return false;
    }
    const Signature& signature = SignatureOf(node);
    if (node.type() == OH_NN_OPS_CAST || signature.Has(kMovesData) ||
        signature.Has(kReadsOnlyShapes)) {
      return std::ranges::any_of(
          node.inputs, [&](TensorId id) { return IsComputedWide(id); });
    }
    return HasHalf(node.inputs);
  }

  void Widen(Node& node) {
    const Signature& signature = SignatureOf(node);
    const bool sees_rounding =
        !HasHalf(node.outputs) && !signature.Has(kReadsOnlyShapes);
    bool passes_cast_on = signature.Has(kMovesData);
    const bool keeps_weights = HasLargeFilters(*this, node) &&
                               IsHalf(node.inputs[1]) &&
                               IsConstant(node.inputs[1]);
    if (keeps_weights) {
      auto attrs = AttrsOf<ConvAttrs>(node);
      attrs.half_weights = true;
      node.op = Conv2DBuilder::Make(attrs);
    }
    for (TensorId& id : node.inputs) {
      if (!IsHalf(id) || (keeps_weights && &id == &node.inputs[1])) continue;
      passes_cast_on &= halves_[id].is_cast || !halves_[id].is_computed_wide;
      id = sees_rounding && halves_[id].is_cast ? Converted(id) : Twin(id);
    }
    const TensorIds narrow = node.outputs;
    KeepWithTwins(node, [](size_t /*output*/) { return true; });
    for (const TensorId id : narrow) halves_[id].is_cast = passes_cast_on;
  }

  template <typename Predicate>
  void KeepWithTwins(Node& node, const Predicate& is_wide) {
    TensorIds narrow;
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!IsHalf(node.outputs[i]) || !is_wide(i)) continue;
      narrow.push_back(node.outputs[i]);
      node.outputs[i] = AddTwin(narrow.back());
    }
    Keep(std::move(node));
    for (const TensorId id : narrow) Narrow(id);
  }

  void WidenSubgraphs(Node& node) {
    std::deque<Widener> bodies;
    for (Graph& subgraph : node.subgraphs) {
      bodies.emplace_back(subgraph, constants_);
    }
    // A loop's states lie between its trip count and its captures, and are its
    // first outputs.
    const size_t states =
        node.type() == kOpLoop ? node.inputs.size() - node.captures - 1 : 0;
    for (size_t i = 1; i < node.inputs.size(); ++i) {
      TensorId& id = node.inputs[i];
      if (!(i <= states ? IsHalf(id) : IsComputedWide(id))) continue;
      id = Twin(id);
      for (Widener& body : bodies) {
        body.TakeWide(i + body.graph_.inputs.size() - node.inputs.size());
      }
    }
    for (Widener& body : bodies) body.Run();
    std::vector<bool> is_wide(node.outputs.size());
    for (size_t i = 0; i < is_wide.size(); ++i) {
      if (!IsHalf(node.outputs[i])) continue;
      is_wide[i] =
          i < states || std::ranges::any_of(bodies, [i](const Widener& body) {
            return body.ComputesWide(i);
          });
      for (Widener& body : bodies) {
        if (is_wide[i]) body.GiveWide(i);
      }
    }
    for (Widener& body : bodies) Fail(body.Finish());
    KeepWithTwins(node, [&](size_t output) { return is_wide[output]; });
  }

  Graph& graph_;
  Constants& constants_;
  // By tensor of the graph as it came.
  std::vector<Narrowed> halves_;
};

bool HasFloat16(const Graph& graph) {
  return std::ranges::any_of(graph.tensors,
                             [](const Tensor& tensor) {
                               return tensor.type == DataType::kFloat16;
                             }) ||
         std::ranges::any_of(graph.nodes, [](const Node& node) {
           return std::ranges::any_of(node.subgraphs, HasFloat16);
         });
}

}  // namespace

absl::StatusOr<bool> WidenFloat16(Graph& graph) {
  if (!HasFloat16(graph)) return false;
  {
    Constants constants;
    Widener widener(graph, constants);
    widener.Run();
    NNRT_RETURN_IF_ERROR(widener.Finish());
  }
  Prune(graph);
  NNRT_RETURN_IF_ERROR(KeepWeightsNarrow(graph).status());
  NNRT_RETURN_IF_ERROR(InferGraph(graph, reference::EvaluateConstant));
  return true;
}

}  // namespace nnrt
