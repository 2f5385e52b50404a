// Finds runs of elementwise nodes, and makes a Formula of each.
#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "device/cpu/operators/formula.h"
#include "device/cpu/operators/lowering.h"
#include "ops/elementwise/binary.h"

namespace nnrt::cpu {

namespace {

struct BinaryEntry {
  OpType type;
  BinaryOp function;
  bool has_activation = false;
};
constexpr BinaryEntry kBinaries[] = {
    {OH_NN_OPS_ADD, BinaryOp::kAdd, true},
    {OH_NN_OPS_SUB, BinaryOp::kSub, true},
    {OH_NN_OPS_MUL, BinaryOp::kMul, true},
    {OH_NN_OPS_DIV, BinaryOp::kDiv, true},
    {OH_NN_OPS_BIAS_ADD, BinaryOp::kAdd},
    {OH_NN_OPS_MAXIMUM, BinaryOp::kMax},
    {OH_NN_OPS_MINIMUM, BinaryOp::kMin},
    {OH_NN_OPS_SQUARED_DIFFERENCE, BinaryOp::kSquaredDifference},
    {OH_NN_OPS_PRELU, BinaryOp::kPRelu},
};

std::optional<Formula::Function> FunctionOf(Planner& planner,
                                            const Node& node) {
  const auto is_float = [&](TensorId id) {
    return id != kNoTensor && IsFloat32(planner.stage().View(id));
  };
  if (!std::ranges::all_of(node.inputs, is_float)) return std::nullopt;
  if (const std::optional<UnaryFunction> unary =
          UnaryFunctionOf(planner.stage(), node)) {
    return {{.unary = unary->On(planner.kernels())}};
  }
  const auto* entry =
      std::ranges::find(kBinaries, node.type(), &BinaryEntry::type);
  if (entry == std::end(kBinaries)) return std::nullopt;
  return {{.binary = entry->function,
           .bounds = entry->has_activation
                         ? BoundsOf(AttrsOf<ArithmeticAttrs>(node).activation)
                         : Bounds()}};
}

// A node, and those soon after it that go on from its result elementwise.
class Chain {
 public:
  Chain(Planner& planner, const Node& first)
      : planner_(planner),
        stage_(planner.stage()),
        shape_(stage_.View(first.outputs[0]).shape),
        order_(shape_.rank()) {
    std::iota(order_.begin(), order_.end(), 0);
    FollowLayout(first);
    Add(first, *FunctionOf(planner, first));
    constexpr int kMostSkipped = 16;
    auto at = std::ranges::upper_bound(stage_.nodes(), &first);
    for (int skipped = 0;
         at != stage_.nodes().end() && skipped < kMostSkipped &&
         formula_.steps() < Formula::kMostSteps;
         ++at) {
      skipped = Take(**at) ? 0 : skipped + 1;
    }
  }

  void Emit() && {
    for (const Entry& entry : entries_) {
      const bool is_inner = entry.reads > 0 &&
                            stage_.LastReader(entry.id, entry.reads) != nullptr;
      if (!entry.is_result || is_inner) continue;
      Strided place = planner_.Write(entry.id);
      const Dims dense = DenseStrides(Ordered(place).shape);
      for (size_t i = 0; i < dense.size(); ++i) {
        place.strides[order_[i]] = dense[i];
      }
      planner_.Alias(entry.id, place);
      formula_.Store(entry.value, Ordered(place));
    }
    std::move(formula_).Emit(planner_);
  }

 private:
  struct Entry {
    TensorId id;
    Formula::Value value;
    bool is_result;
    bool has_rows = true;
    int reads = 0;
  };

  // Its results stay transposed as its first whole operand is, since a later
  // transpose may undo that.
  void FollowLayout(const Node& node) {
    for (const TensorId id : node.inputs) {
      if (stage_.View(id).shape != shape_) continue;
      const Strided value = planner_.Peek(id);
      if (value.IsDense()) return;
      std::ranges::stable_sort(order_, std::greater(), [&](int64_t axis) {
        return value.strides[axis];
      });
      if (!Ordered(value).IsDense()) std::ranges::sort(order_);
      return;
    }
  }

  // As if it had the chain's shape, with the axes in the order of the results.
  Strided Ordered(const Strided& value) const {
    const Dims strides = value.StridesAs(shape_);
    Strided result = {value.ref, value.type, shape_, strides};
    for (int i = 0; i < shape_.rank(); ++i) {
      result.shape[i] = shape_[static_cast<int>(order_[i])];
      result.strides[i] = strides[order_[i]];
    }
    return result;
  }

  static int64_t LastStep(const Strided& value) {
    for (int axis = value.shape.rank() - 1; axis >= 0; --axis) {
      if (value.shape[axis] != 1) return value.strides[axis];
    }
    return 1;
  }

  Formula::Value Read(TensorId id, bool needs_rows) {
    for (Entry& entry : entries_) {
      if (entry.id != id || (needs_rows && !entry.has_rows)) continue;
      ++entry.reads;
      return entry.value;
    }
    Strided value = Ordered(planner_.Read(id));
    if (LastStep(value) != 1 && (needs_rows || LastStep(value) != 0)) {
      Strided own = value;
      for (int axis = 0; axis < shape_.rank() && !needs_rows; ++axis) {
        if (own.strides[axis] == 0) own.shape[axis] = 1;
      }
      own = planner_.Densify(own);
      value = {own.ref, own.type, value.shape, own.StridesAs(value.shape)};
    }
    entries_.push_back(
        {id, formula_.Operand(value), false, LastStep(value) == 1});
    return entries_.back().value;
  }

  void Add(const Node& node, const Formula::Function& function) {
    const bool is_unary = function.unary.kernel != nullptr;
    const Formula::Value a = Read(node.inputs[0], is_unary);
    const Formula::Value b = is_unary ? a : Read(node.inputs[1], false);
    entries_.push_back({node.outputs[0], formula_.Apply(function, a, b), true});
  }

  bool Take(const Node& node) {
    const auto is_own = [&](TensorId id) {
      return std::ranges::any_of(entries_, [id](const Entry& entry) {
        return entry.id == id && entry.is_result;
      });
    };
    if (std::ranges::none_of(node.inputs, is_own)) return false;
    const std::optional<Formula::Function> function =
        FunctionOf(planner_, node);
    if (!function || stage_.View(node.outputs[0]).shape != shape_ ||
        !std::ranges::all_of(node.inputs, [&](TensorId id) {
          return is_own(id) || planner_.IsReady(id);
        })) {
      return false;
    }
    planner_.Absorb(node);
    Add(node, *function);
    return true;
  }

  Planner& planner_;
  Stage& stage_;
  Shape shape_;
  Dims order_;
  std::vector<Entry> entries_;
  Formula formula_;
};

}  // namespace

bool LowerChain(Planner& planner, const OpView& op) {
  if (!FunctionOf(planner, op.node())) return false;
  Chain(planner, op.node()).Emit();
  return true;
}

}  // namespace nnrt::cpu
