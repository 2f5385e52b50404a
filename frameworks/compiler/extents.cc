#include "frameworks/compiler/extents.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "device/reference/evaluate.h"
#include "graph/limits.h"
#include "ops/extension_types.h"
#include "ops/inference.h"
#include "ops/shape/reshape.h"

namespace nnrt {

namespace {

// A symbol is a number that no model has a use for, so that the operators' own
// kernels can move it.
constexpr int64_t kFirstSymbol = -(int64_t{1} << 61);

bool IsSymbol(int64_t entry) {
  return entry <= kFirstSymbol && entry > 2 * kFirstSymbol;
}

// The list that Reshape needs, with 0 and -1 in place of the symbols.
std::optional<Dims> FixedForReshape(Dims list, Dims x, bool allow_zero) {
  if (allow_zero && std::ranges::any_of(list, [](int64_t entry) {
        return entry == 0 || entry == -1;
      })) {
    return std::nullopt;
  }
  Dims rest;
  for (size_t axis = 0; axis < list.size(); ++axis) {
    if (axis < x.size() &&
        (list[axis] == 0 || (IsSymbol(list[axis]) && list[axis] == x[axis]))) {
      list[axis] = 0;
      x[axis] = 1;
    } else {
      rest.push_back(list[axis]);
    }
  }
  const auto moved = std::ranges::find_if(list, IsSymbol);
  if (moved == list.end()) return list;
  // It is "what is left" only if all else on both sides is fixed and agrees.
  for (Dims* side : {&x, &rest}) {
    const auto same = std::ranges::find(*side, *moved);
    if (same == side->end()) return std::nullopt;
    *same = 1;
    if (std::ranges::min(*side) < 1) return std::nullopt;
  }
  if (Shape(x).NumElements() != Shape(rest).NumElements()) return std::nullopt;
  *moved = -1;
  return list;
}

std::optional<Dims> FixedForExpand(Dims list, const Dims& x) {
  for (size_t back = 1; back <= std::min(list.size(), x.size()); ++back) {
    int64_t& entry = list[list.size() - back];
    if (entry == x[x.size() - back]) entry = 1;
  }
  if (std::ranges::any_of(list, IsSymbol)) return std::nullopt;
  return list;
}

class Settler {
 public:
  explicit Settler(Graph& graph) : graph_(graph) {}

  // Gives whether the node's outputs became constants.
  bool Settle(Node& node) {
    const bool shapes =
        node.type() == OH_NN_OPS_RESHAPE || node.type() == kOpExpand;
    if (shapes) FixTarget(node);
    if (InferAgain(node)) return true;
    if (node.type() == OH_NN_OPS_UNSQUEEZE ||
        (node.type() == kOpExpand && tensor(node.inputs[1]).is_constant())) {
      PassOnSymbols(node.inputs[0], node.outputs[0]);
    }
    const std::optional<Dims> list = Evaluate(node);
    if (!list) return false;
    if (std::ranges::any_of(*list, IsSymbol)) {
      lists_[node.outputs[0]] = *list;
      return false;
    }
    return Fill(node.outputs[0], *list);
  }

 private:
  Tensor& tensor(TensorId id) { return graph_.tensors[id]; }

  bool IsShort(TensorId id) {
    const Tensor& value = tensor(id);
    return value.shape.IsStatic() && !value.is_quantized() &&
           value.shape.NumElements() > 0 &&
           value.shape.NumElements() <= kMaxRank;
  }

  bool Fill(TensorId id, const Dims& list) {
    OutputBuffer buffer;
    if (!buffer.Claim(tensor(id).View()).ok()) return false;
    ConvertElements(DataType::kInt64, list.data(), tensor(id).type,
                    buffer.view().data, std::ssize(list));
    tensor(id).data = buffer.Release();
    changed_.insert(id);
    return true;
  }

  Dims ExtentsOf(TensorId id) {
    if (const auto found = extents_.find(id); found != extents_.end()) {
      return found->second;
    }
    Dims extents = tensor(id).shape.dims();
    for (int axis = 0; axis < std::ssize(extents); ++axis) {
      if (extents[axis] != kDynamic) continue;
      extents[axis] = kFirstSymbol - int64_t{id} * kMaxRank - axis;
    }
    return extents;
  }

  // For a node whose dynamic axes are those of its input.
  void PassOnSymbols(TensorId from, TensorId to) {
    const Dims source = ExtentsOf(from);
    Dims extents = ExtentsOf(to);
    if (std::ranges::count_if(source, IsSymbol) !=
        std::ranges::count_if(extents, IsSymbol)) {
      return;
    }
    auto next = source.begin();
    for (int64_t& extent : extents) {
      if (!IsSymbol(extent)) continue;
      next = std::find_if(next, source.end(), IsSymbol);
      extent = *next++;
    }
    extents_[to] = extents;
  }

  void FixTarget(Node& node) {
    const auto found = lists_.find(node.inputs[1]);
    const TensorId y = node.outputs[0];
    if (found == lists_.end() || !tensor(node.inputs[0]).shape.has_rank() ||
        tensor(y).shape.rank() < std::ssize(found->second)) {
      return;
    }
    const Dims& list = found->second;
    const bool expands = node.type() == kOpExpand;
    for (size_t back = 1; back <= list.size(); ++back) {
      const int64_t entry = list[list.size() - back];
      Dims& dims = tensor(y).shape.dims();
      int64_t& extent = dims[dims.size() - back];
      if (extent != kDynamic || entry <= (expands ? 1 : 0)) continue;
      extent = entry;
      changed_.insert(y);
    }
    const Dims x = ExtentsOf(node.inputs[0]);
    const std::optional<Dims> fixed =
        expands
            ? FixedForExpand(list, x)
            : FixedForReshape(list, x, AttrsOf<ReshapeAttrs>(node).allow_zero);
    if (!fixed) return;
    const TensorId id = graph_.AddTensor(
        {.type = DataType::kInt64, .shape = {std::ssize(*fixed)}});
    if (!Fill(id, *fixed)) return;
    node.inputs[1] = id;
    if (!expands) node.op = ReshapeBuilder::Make({});
  }

  bool InferAgain(Node& node) {
    if (std::ranges::none_of(
            node.inputs, [&](TensorId id) { return changed_.contains(id); })) {
      return false;
    }
    changed_.insert(node.outputs.begin(), node.outputs.end());
    // A fault is left for the run, which may never come to this node.
    return InferAndFold(graph_, node, reference::EvaluateConstant)
        .value_or(false);
  }

  // Whether the node's kernel gives the right result for symbols in `input`.
  bool TakesSymbols(const Node& node, int input) {
    if (node.type() == OH_NN_OPS_CONCAT) return true;
    if (node.type() == OH_NN_OPS_WHERE) return input > 0;
    if (node.type() == OH_NN_OPS_EQUAL) {
      // No extent is negative.
      const Tensor& other = tensor(node.inputs[1 - input]);
      return other.is_constant() && IsShort(node.inputs[1 - input]) &&
             std::ranges::max(other.View().Ints()) < 0;
    }
    return input == 0 && (node.type() == OH_NN_OPS_GATHER ||
                          SignatureOf(node).Has(kReshapes) ||
                          SignatureOf(node).Has(kSelects));
  }

  // The elements of the node's output, if it computes with extents.
  std::optional<Dims> Evaluate(const Node& node) {
    if (node.outputs.size() != 1 || !IsShort(node.outputs[0])) return {};
    const Tensor& y = tensor(node.outputs[0]);
    if (node.type() == OH_NN_OPS_SHAPE) {
      if (y.type != DataType::kInt64 ||
          !tensor(node.inputs[0]).shape.has_rank()) {
        return {};
      }
      return ExtentsOf(node.inputs[0]);
    }
    std::vector<TensorView> inputs(node.inputs.size());
    bool has_symbols = false;
    for (int i = 0; i < std::ssize(inputs); ++i) {
      const TensorId id = node.inputs[i];
      if (id == kNoTensor) continue;
      inputs[i] = tensor(id).View();
      if (const auto list = lists_.find(id); list != lists_.end()) {
        if (!TakesSymbols(node, i)) return {};
        inputs[i].data = list->second.data();
        has_symbols = true;
      } else if (!tensor(id).is_constant() || !IsShort(id) ||
                 IsFloat(inputs[i].type) ||
                 std::ranges::any_of(inputs[i].Ints(), IsSymbol)) {
        return {};
      }
    }
    if (!has_symbols) return {};
    Dims memory(y.shape.NumElements());
    TensorView result;
    const OpView op(graph_, node, inputs, {&result, 1});
    if (!InferNode(op).ok()) return {};
    result.data = memory.data();
    if (!reference::EvaluateConstant(op).ok()) return {};
    return result.Ints();
  }

  Graph& graph_;
  // By tensor: its elements, and its extents where they are another's symbols.
  std::unordered_map<TensorId, Dims> lists_;
  std::unordered_map<TensorId, Dims> extents_;
  std::unordered_set<TensorId> changed_;
};

}  // namespace

void SettleExtents(Graph& graph) {
  Settler settler(graph);
  for (Node& node : graph.nodes) {
    std::ranges::for_each(node.subgraphs, SettleExtents);
    if (node.subgraphs.empty() && settler.Settle(node)) node.op = nullptr;
  }
  std::erase_if(graph.nodes, [](const Node& node) { return !node.op; });
  Prune(graph);
}

}  // namespace nnrt
