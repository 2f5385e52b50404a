#include "device/npu/openvino/translate.h"

#include <algorithm>
#include <exception>
#include <new>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "device/npu/openvino/algebra.h"
#include "device/npu/openvino/error.h"
#include "device/npu/openvino/reals.h"

namespace nnrt::openvino {

namespace {

// Whether a tensor may be a list of extents or a few numbers, and no
// activation.
bool IsSmall(const Tensor& tensor) {
  constexpr int64_t kFew = 64;
  int64_t count = 1;
  for (const int64_t extent : tensor.dims) {
    if (extent == NNRT_DYNAMIC) {
      return tensor.dims.size() == 1 && !IsFloat(tensor.type);
    }
    count = std::min(count * std::min(extent, kFew + 1), kFew + 1);
  }
  return tensor.has_rank && count <= kFew;
}

bool Takes(Domain domain, const Tensor& tensor) {
  switch (tensor.type) {
    case OH_NN_FLOAT16:
    case OH_NN_FLOAT32:
      return true;
    case OH_NN_INT32:
    case OH_NN_INT64:
      return domain >= Domain::kNumbers;
    case OH_NN_UINT32:
    case OH_NN_UINT64:
    case OH_NN_FLOAT64:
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
Value Overflows(const Graph& graph, const Node& node, const Rule& rule,
                Values inputs) {
  // Half the limit leaves room for the floats' rounding.
  constexpr double kSafe = 1 << 30;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!rule.NeedsValue(i)) inputs[i] = Convert(inputs[i], OH_NN_FLOAT32);
  }
  std::vector<Guard> unused;
  const Value estimate =
      rule.translate(Op(graph, node, std::move(inputs), unused))[0];
  return Any(Map("Greater", Map("Abs", {estimate}), kSafe));
}

Value AsDeclared(const Value& value, const Tensor& declared) {
  // OpenHarmony's apps declare a scalar as [1].
  if (declared.has_rank && value.size() == 1 &&
      value.rank() + declared.dims.size() == 1 && declared.is_static()) {
    return Reshape(value, declared.dims);
  }
  Require(declared.Allows(value.dims), "expected an output of shape ",
          ToString(declared.dims), ", found ", ToString(value.dims));
  return value;
}

}  // namespace

bool FitsDevice(Type type, const void* data, int64_t count) {
  return type != OH_NN_INT64 ||
         std::ranges::all_of(
             std::span(static_cast<const int64_t*>(data), count),
             [](int64_t value) { return std::in_range<int32_t>(value); });
}

Translator::Translator(const NNRT_Graph& graph)
    : graph_(graph),
      can_know_(graph_.tensors.size()),
      needs_value_(graph_.tensors.size()),
      is_read_(graph_.tensors.size()),
      is_cast_to_half_(graph_.tensors.size()),
      on_host_(graph_.nodes.size()) {
  // These follow from the constants and the inputs' shapes.
  std::vector<bool> is_fixed(graph_.tensors.size());
  for (size_t id = 0; id < graph_.tensors.size(); ++id) {
    is_fixed[id] = can_know_[id] = graph_.tensors[id].data != nullptr;
  }
  for (const int32_t id : graph_.inputs) can_know_[id] = true;
  for (const int32_t id : graph_.outputs) is_read_[id] = true;
  for (size_t index = 0; index < graph_.nodes.size(); ++index) {
    const Node& node = graph_.nodes[index];
    const Rule* const rule = FindRule(node);
    bool fixed = true;
    bool knowable = true;
    for (const int32_t id : node.inputs) {
      if (id == NNRT_NO_TENSOR ||
          (rule != nullptr && rule->Has(kReadsShapes))) {
        continue;
      }
      is_read_[id] = true;
      fixed = fixed && is_fixed[id];
      knowable = knowable && (is_fixed[id] ||
                              (can_know_[id] && IsSmall(graph_.tensors[id])));
    }
    on_host_[index] = fixed;
    for (const int32_t id : node.outputs) {
      is_fixed[id] = fixed;
      can_know_[id] = knowable;
      is_cast_to_half_[id] =
          node.type_name == "Cast" && graph_.tensors[id].type == OH_NN_FLOAT16;
    }
  }
  FindNeededValues();
}

void Translator::FindNeededValues() {
  for (size_t index = graph_.nodes.size(); index-- > 0;) {
    const Node& node = graph_.nodes[index];
    const Rule* const rule = FindRule(node);
    if (rule == nullptr || rule->Has(kReadsShapes)) continue;
    const bool needed = std::ranges::any_of(
        node.outputs, [&](int32_t id) { return NeedsValue(id); });
    if (needed) on_host_[index] = true;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const int32_t id = node.inputs[i];
      if (id != NNRT_NO_TENSOR && can_know_[id] &&
          (needed || rule->NeedsValue(i))) {
        needs_value_[id] = true;
      }
    }
  }
}

void Translator::CheckNode(size_t index) const {
  const Node& node = graph_.nodes[index];
  const Rule* const rule = FindRule(node);
  if (rule == nullptr) Refuse("the operator has no translation to OpenVINO");
  const std::string heeded = absl::StrCat(" ", rule->attributes, " ");
  for (const auto& [name, attribute] : node.attributes) {
    if (!attribute.is_default &&
        !absl::StrContains(heeded, absl::StrCat(" ", name, " "))) {
      Refuse("'", name, "' has no translation to OpenVINO");
    }
  }
  if (node.type_name == "Cast" && is_cast_to_half_[node.inputs[0]]) {
    Refuse("OpenVINO would skip the rounding to FLOAT16 between two casts");
  }
  const auto check_type = [&](Domain domain, int32_t id) {
    const Tensor& tensor = graph_.tensors[id];
    // The host has all the bits of the types that shapes are computed in.
    const bool on_host = on_host_[index] && (Takes(Domain::kNumbers, tensor) ||
                                             tensor.type == OH_NN_FLOAT64);
    if (!on_host && !Takes(domain, tensor)) {
      Refuse("OpenVINO does not compute it exactly in ", Name(tensor.type));
    }
  };
  for (size_t i = 0; i < node.inputs.size() && !rule->Has(kReadsShapes); ++i) {
    const int32_t id = node.inputs[i];
    if (id == NNRT_NO_TENSOR) continue;
    const Tensor& tensor = graph_.tensors[id];
    if (rule->NeedsValue(i)) {
      if (!can_know_[id]) {
        Refuse("input ", i, " decides a shape, and is computed from data");
      }
      continue;
    }
    check_type(i == 0 ? rule->domain : Domain::kAny, id);
    if (!on_host_[index] && tensor.data != nullptr &&
        !FitsDevice(tensor.type, tensor.data, CountOf(tensor.dims))) {
      Refuse("input ", i,
             " needs more than the 32 bits that OpenVINO keeps of an INT64");
    }
  }
  for (const int32_t id : node.outputs) check_type(Domain::kAny, id);
}

Values Translator::Sample(size_t node) const {
  CheckNode(node);
  bool is_guess = false;
  try {
    Values inputs;
    for (const int32_t id : graph_.nodes[node].inputs) {
      Value& input = inputs.emplace_back();
      if (id == NNRT_NO_TENSOR) continue;
      const Tensor& tensor = graph_.tensors[id];
      is_guess = is_guess || !tensor.is_static() ||
                 (tensor.data == nullptr && (NeedsValue(id) || on_host_[node]));
      Dims dims = tensor.dims;
      std::ranges::replace(dims, NNRT_DYNAMIC, 1);
      if (tensor.data != nullptr || CountOf(dims) == 0) {
        input = Borrow(tensor.type, dims, tensor.data);
      } else if (on_host_[node]) {
        input = Constant(tensor.type, dims, {1});
      } else {
        input = Parameter(tensor.type, dims);
      }
    }
    Translation unused;
    Values outputs = TranslateNode(node, std::move(inputs), unused);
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

Values Translator::TranslateNode(size_t index, Values inputs,
                                 Translation& translation) const {
  const Node& node = graph_.nodes[index];
  const Rule& rule = *FindRule(node);
  bool is_known = true;
  bool fits = true;
  for (size_t i = 0; i < inputs.size() && !rule.Has(kReadsShapes); ++i) {
    const Value& x = inputs[i];
    if (x.node == nullptr || rule.NeedsValue(i)) continue;
    is_known = is_known && x.is_constant();
    fits = fits && (!x.is_constant() || FitsDevice(x.type, x.data(), x.size()));
  }
  if (rule.domain != Domain::kStored) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].node != nullptr && !rule.NeedsValue(i)) {
        inputs[i] = ToReals(graph_, node, i, inputs[i]);
      }
    }
  }

  std::vector<Guard> guards;
  const Op op(graph_, node, inputs, guards);
  Values outputs = rule.translate(op);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& declared = op.declared_output(i);
    Value& y = outputs[i];
    y = AsDeclared(Activate(y, op.Int("activation")), declared);
    if (rule.domain != Domain::kStored) y = FromReals(graph_, node, i, y);
    if (y.size() == 0) y = Constant(y.type, y.dims, {});
    // Other constants are left to OpenVINO, which may keep weights compressed.
    const bool is_wanted = NeedsValue(node.outputs[i]) || !fits ||
                           !IsFloat(y.type) || IsSmall(declared) ||
                           y.type == OH_NN_FLOAT64;
    if (is_known && is_wanted) y = Evaluate(y).value_or(y);
    if (y.is_constant()) continue;
    Require(fits, "an INT64 needs more than the 32 bits that OpenVINO keeps");
    if (rule.Has(kGrows) && y.type == OH_NN_INT64) {
      translation.overflows.push_back(Overflows(graph_, node, rule, inputs));
    }
  }
  translation.guards.insert(translation.guards.end(), guards.begin(),
                            guards.end());
  return outputs;
}

Translation Translator::Translate(const Values& inputs) const {
  Values values(graph_.tensors.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    values[graph_.inputs[i]] = inputs[i];
  }
  const auto value_of = [&](int32_t id) {
    if (id == NNRT_NO_TENSOR) return Value();
    const Tensor& tensor = graph_.tensors[id];
    if (values[id].node == nullptr) {
      values[id] = Borrow(tensor.type, tensor.dims, tensor.data);
    }
    return values[id];
  };
  Translation translation;
  for (size_t index = 0; index < graph_.nodes.size(); ++index) {
    const Node& node = graph_.nodes[index];
    try {
      Values operands;
      for (const int32_t id : node.inputs) operands.push_back(value_of(id));
      const Values results =
          TranslateNode(index, std::move(operands), translation);
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        values[node.outputs[i]] = results.at(i);
      }
    } catch (const std::exception&) {
      const Error error = CurrentError();
      throw Error(error.code(), absl::StrCat(node.label, ": ", error.what()));
    }
  }
  for (const int32_t id : graph_.outputs) {
    translation.outputs.push_back(value_of(id));
  }
  return translation;
}

}  // namespace nnrt::openvino
