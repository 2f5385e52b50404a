#include "device/npu/openvino/translate.h"

#include <algorithm>
#include <exception>
#include <memory>
#include <new>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "device/hal/driver/graph_import.h"
#include "device/npu/openvino/algebra.h"
#include "device/npu/openvino/error.h"
#include "device/npu/openvino/reals.h"
#include "device/plan/stage.h"
#include "ops/inference.h"
#include "ops/registry.h"

namespace nnrt::openvino {

namespace {

// Whether a tensor may be a list of extents or a few numbers, and no
// activation.
bool IsSmall(const Tensor& tensor) {
  constexpr int64_t kFew = 64;
  int64_t count = 1;
  for (const int64_t extent : tensor.shape.dims()) {
    if (extent == kDynamic) {
      return tensor.shape.rank() == 1 && !IsFloat(tensor.type);
    }
    count = std::min(count * std::min(extent, kFew + 1), kFew + 1);
  }
  return tensor.shape.has_rank() && count <= kFew;
}

bool ReadsOnlyShapes(const Node& node) {
  return SignatureOf(node).Has(kReadsOnlyShapes);
}

bool Takes(Domain domain, const Tensor& tensor) {
  if (domain == Domain::kNone) return false;
  switch (tensor.type) {
    case DataType::kFloat16:
    case DataType::kFloat32:
      return true;
    case DataType::kInt32:
    case DataType::kInt64:
      return domain >= Domain::kNumbers;
    case DataType::kUint32:
    case DataType::kUint64:
    case DataType::kFloat64:
      return false;
    default:
      return tensor.is_quantized() || domain >= Domain::kAny;
  }
}

Value Activate(const Value& x, int64_t activation) {
  if (activation == OH_NN_FUSED_RELU6) return Clamp(x, 0, 6);
  return activation == OH_NN_FUSED_RELU ? Relu(x) : x;
}

// Repeats an INT64 operation in floats, which show if it leaves 32 bits.
Value Overflows(const OpView& view, const Rule& rule, Values inputs) {
  // Half the limit leaves room for the floats' rounding.
  constexpr double kSafe = 1 << 30;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!rule.NeedsValue(i)) inputs[i] = Convert(inputs[i], DataType::kFloat32);
  }
  std::vector<Guard> unused;
  const Value estimate = rule.translate(Op(view, std::move(inputs), unused))[0];
  return Any(Map("Greater", Map("Abs", {estimate}), kSafe));
}

Values TranslateNode(const OpView& view, Values inputs,
                     Translation& translation) {
  const Rule& rule = *FindRule(view.node());
  bool fits = true;
  for (int i = 0; i < view.num_inputs(); ++i) {
    if (!view.has_input(i) || rule.NeedsValue(i)) continue;
    fits = fits && FitsDevice(view.input(i));
    if (rule.domain != Domain::kStored) inputs[i] = ToReals(view, i, inputs[i]);
  }
  const Op op(view, inputs, translation.guards);
  Values outputs = rule.translate(op);
  // After the rule, which has more to say of a wild index.
  Require(fits, "an INT64 needs more than the 32 bits that OpenVINO keeps");
  for (int i = 0; i < view.num_outputs(); ++i) {
    Value& y = outputs.at(i);
    y = Reshape(Activate(y, op.Int("activation")), op.output(i).shape.dims());
    if (rule.domain != Domain::kStored) y = FromReals(view, i, y);
    if (rule.Has(kGrows) && y.type == DataType::kInt64) {
      translation.overflows.push_back(Overflows(view, rule, inputs));
    }
  }
  return outputs;
}

}  // namespace

bool FitsDevice(const TensorView& tensor) {
  return tensor.type != DataType::kInt64 || tensor.data == nullptr ||
         std::ranges::all_of(
             std::span(tensor.As<const int64_t>(), tensor.size()),
             [](int64_t value) { return std::in_range<int32_t>(value); });
}

Translator::Translator(const NNRT_Graph& graph)
    : graph_(Checked(driver::ImportGraph(graph))),
      index_(graph_),
      can_know_(graph_.tensors.size()),
      needs_value_(graph_.tensors.size()),
      is_read_(graph_.tensors.size()),
      is_wanted_(graph_.tensors.size()),
      is_cast_to_half_(graph_.tensors.size()),
      on_host_(graph_.nodes.size()) {
  // These follow from the constants and the inputs' shapes.
  std::vector<bool> is_fixed(graph_.tensors.size());
  for (size_t id = 0; id < graph_.tensors.size(); ++id) {
    is_fixed[id] = can_know_[id] = graph_.tensors[id].is_constant();
  }
  for (const int32_t id : graph_.inputs) can_know_[id] = true;
  for (const int32_t id : graph_.outputs) is_read_[id] = true;
  for (size_t index = 0; index < graph_.nodes.size(); ++index) {
    const Node& node = graph_.nodes[index];
    bool fixed = true;
    bool knowable = true;
    for (const int32_t id : node.inputs) {
      if (id == kNoTensor || ReadsOnlyShapes(node)) continue;
      is_read_[id] = true;
      fixed = fixed && is_fixed[id];
      knowable = knowable && (is_fixed[id] ||
                              (can_know_[id] && IsSmall(graph_.tensors[id])));
    }
    on_host_[index] = fixed;
    for (const int32_t id : node.outputs) {
      is_fixed[id] = fixed;
      can_know_[id] = knowable;
      const Tensor& y = graph_.tensors[id];
      is_wanted_[id] = IsSmall(y) || y.type == DataType::kFloat64 ||
                       !(IsFloat(y.type) || y.is_quantized());
      is_cast_to_half_[id] =
          node.type() == OH_NN_OPS_CAST && y.type == DataType::kFloat16;
    }
  }
  FindNeededValues();
}

void Translator::FindNeededValues() {
  for (size_t index = graph_.nodes.size(); index-- > 0;) {
    const Node& node = graph_.nodes[index];
    const Rule* const rule = FindRule(node);
    if (rule == nullptr || ReadsOnlyShapes(node)) continue;
    const bool needed = std::ranges::any_of(
        node.outputs, [&](int32_t id) { return NeedsValue(id); });
    if (needed) on_host_[index] = true;
    const bool wanted =
        on_host_[index] && (rule->translate == nullptr ||
                            std::ranges::any_of(node.outputs, [&](int32_t id) {
                              return is_wanted_[id];
                            }));
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const int32_t id = node.inputs[i];
      if (id == kNoTensor || !can_know_[id]) continue;
      if (needed || rule->NeedsValue(i)) needs_value_[id] = true;
      if (wanted || needs_value_[id]) is_wanted_[id] = true;
    }
  }
}

void Translator::CheckNode(size_t index) const {
  const Node& node = graph_.nodes[index];
  const Rule* const rule = FindRule(node);
  if (rule == nullptr) Refuse("the operator has no translation to OpenVINO");
  const std::string heeded = absl::StrCat(" ", rule->attributes, " ");
  const std::unique_ptr<OpBuilder> plain = CreateBuilder(node.type());
  for (const ParamSpec& param : plain->signature().params) {
    if (BuilderOf(node).GetAttribute(param) != plain->GetAttribute(param) &&
        !absl::StrContains(heeded, absl::StrCat(" ", param.name, " "))) {
      Refuse("'", param.name, "' has no translation to OpenVINO");
    }
  }
  if (node.type() == OH_NN_OPS_CAST && is_cast_to_half_[node.inputs[0]]) {
    Refuse("OpenVINO would skip the rounding to FLOAT16 between two casts");
  }
  // Its inputs are compiled in, so data would cost a compilation in each run.
  if (node.type() == OH_NN_OPS_ASSERT &&
      std::ranges::any_of(node.inputs, [&](int32_t id) {
        const Tensor& x = graph_.tensors[id];
        return x.type != DataType::kBool || x.shape.NumElements() != 1;
      })) {
    Refuse("only a condition without data has a translation to OpenVINO");
  }
  const auto check_type = [&](Domain domain, int32_t id) {
    const Tensor& tensor = graph_.tensors[id];
    // The host has all the bits of the types that shapes are computed in.
    const bool on_host = on_host_[index] && (Takes(Domain::kNumbers, tensor) ||
                                             tensor.type == DataType::kFloat64);
    if (!on_host && !Takes(domain, tensor)) {
      Refuse("OpenVINO does not compute it exactly in ", Name(tensor.type));
    }
  };
  for (size_t i = 0; i < node.inputs.size() && !ReadsOnlyShapes(node); ++i) {
    const int32_t id = node.inputs[i];
    if (id == kNoTensor) continue;
    const Tensor& tensor = graph_.tensors[id];
    if (rule->NeedsValue(i)) {
      if (!can_know_[id]) {
        Refuse("input ", i, " decides a shape, and is computed from data");
      }
      continue;
    }
    check_type(i == 0 ? rule->domain : Domain::kAny, id);
    if (!on_host_[index] && !FitsDevice(tensor.View())) {
      Refuse("input ", i,
             " needs more than the 32 bits that OpenVINO keeps of an INT64");
    }
  }
  for (const int32_t id : node.outputs) check_type(Domain::kAny, id);
}

Values Translator::Sample(size_t node) const {
  CheckNode(node);
  const Node& sampled = graph_.nodes[node];
  if (on_host_[node] || FindRule(sampled)->translate == nullptr) return {};
  bool is_guess = false;
  try {
    BoundNode bound(graph_, sampled);
    Values inputs(sampled.inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      const int32_t id = sampled.inputs[i];
      if (id == kNoTensor) continue;
      TensorView& x = bound.input(i) = graph_.tensors[id].View();
      is_guess = is_guess || !x.shape.IsStatic() ||
                 (x.data == nullptr && NeedsValue(id));
      x.shape = Shape(x.shape.dims());
      std::ranges::replace(x.shape.dims(), kDynamic, 1);
      inputs[i] = x.data != nullptr || x.size() == 0
                      ? Borrow(x.type, x.shape.dims(), x.data)
                      : Parameter(x.type, x.shape.dims());
    }
    const OpView view = bound.view();
    Check(InferNode(view));
    bool is_empty = true;
    for (int i = 0; i < view.num_outputs(); ++i) {
      if (!view.output(i).shape.IsStatic()) return {};
      is_empty = is_empty && view.output(i).size() == 0;
    }
    if (is_empty) return {};
    Translation unused;
    Values outputs = TranslateNode(view, std::move(inputs), unused);
    std::erase_if(outputs, [](const Value& y) { return y.is_constant(); });
    return outputs;
  } catch (const Error& error) {
    if (!is_guess || error.code() == OH_NN_UNSUPPORTED) throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception&) {
    if (!is_guess) throw;
  }
  return {};
}

bool Translator::Folds(const OpView& op) const {
  return FindRule(op.node())->translate == nullptr ||
         !std::ranges::all_of(op.inputs(), FitsDevice) ||
         std::ranges::any_of(op.node().outputs,
                             [&](int32_t id) { return is_wanted_[id]; });
}

Translation Translator::Translate(const Values& inputs) const {
  std::vector<LiveValue> live = index_.FirstValues();
  Values values(graph_.tensors.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    LiveValue& input = live[graph_.inputs[i]];
    input.view.shape = Shape(inputs[i].dims);
    input.view.data = inputs[i].View().data;
    input.known = inputs[i].is_constant();
    values[graph_.inputs[i]] = inputs[i];
  }
  StagePlan plan;
  Stage stage(index_, live, plan);
  Check(stage.Infer(0, [&](const OpView& op) { return Folds(op); }));
  // Every shape is known here, so only a check that fails ends a stage early.
  if (plan.ends_at_barrier) {
    Require(false, graph_.nodes[plan.end].Label(), ": the condition is false");
  }
  const auto value_of = [&](int32_t id) {
    if (id == kNoTensor) return Value();
    if (values[id].node == nullptr) {
      const TensorView& known = stage.View(id);
      values[id] = (graph_.tensors[id].is_constant() ? Borrow : Copy)(
          known.type, known.shape.dims(), known.data);
    }
    return values[id];
  };
  Translation translation;
  for (const Node* node : stage.nodes()) {
    try {
      Values operands;
      for (const int32_t id : node->inputs) operands.push_back(value_of(id));
      BoundNode bound = stage.Bind(*node);
      const Values results =
          TranslateNode(bound.view(), std::move(operands), translation);
      for (size_t i = 0; i < results.size(); ++i) {
        values[node->outputs[i]] = results[i];
      }
    } catch (const std::exception&) {
      const Error error = CurrentError();
      throw Error(error.code(),
                  absl::StrCat(node->Label(), ": ", error.what()));
    }
  }
  for (const int32_t id : graph_.outputs) {
    translation.outputs.push_back(value_of(id));
  }
  return translation;
}

}  // namespace nnrt::openvino
