#include "test/random_graphs/sketch.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <utility>

#include "absl/strings/match.h"
#include "device/reference/evaluate.h"
#include "device/reference/reference_device.h"
#include "ops/inference.h"
#include "ops/registry.h"

namespace nnrt::random_graphs {

namespace {

constexpr int64_t kMostElements = 40'000;
// Larger finite values could overflow in one order of operations and not in
// another.
constexpr double kLargest = 1e4;
// The share of a tensor's typical size by which twins may drift: at all, and
// before a node decides something by it.
constexpr double kMaxDrift = 0.1;
constexpr double kMaxDriftToDecide = 3e-4;

bool IsOneOf(const Node& node, absl::string_view names) {
  return absl::StrContains(names, absl::StrCat(" ", node.op->name(), " "));
}

// Whether the smallest change of an input can change the result by a leap.
bool Decides(const Graph& graph, const Node& node) {
  const DataType type = graph.tensors[node.outputs[0]].type;
  return type == DataType::kBool ||
         IsOneOf(node, " ArgMax Ceil Floor Mod NonZero Round TopK ") ||
         (node.type() == OH_NN_OPS_CAST && !IsFloat(type));
}

bool HasSteps(const Node& node, const Tensor& output) {
  return output.is_quantized() ||
         (IsOneOf(node, " QuantizeLinear DynamicQuantizeLinear ") &&
          !IsFloat(output.type));
}

// Float32's covers Winograd convolutions, and float16's one rounding.
double RelativeError(DataType type) {
  return type == DataType::kFloat16   ? 1e-3
         : type == DataType::kFloat32 ? 4e-6
                                      : 1e-13;
}

double RootMeanSquare(const Tensor& tensor) {
  const double zero =
      tensor.is_quantized() ? tensor.quantization->zero_points[0] : 0;
  double sum = 0;
  double count = 0;
  for (const double element : Elements(tensor.View())) {
    if (!std::isfinite(element)) continue;
    sum += (element - zero) * (element - zero);
    ++count;
  }
  return std::sqrt(sum / std::max(count, 1.0));
}

Buffer Store(DataType type, const std::vector<double>& elements) {
  OutputBuffer buffer;
  if (!buffer.Claim({type, {std::ssize(elements)}}).ok()) std::abort();
  ConvertElements(DataType::kFloat64, elements.data(), type, buffer.view().data,
                  std::ssize(elements));
  return buffer.Release();
}

// Moves each finite element of a twin of `value` by `relative` of itself plus
// `absolute`, up or down. It never moves back onto the value: in a tensor of
// few elements, that could leave no trace of the roundings so far.
Buffer Disturb(const TensorView& twin, const Tensor& value, double relative,
               double absolute, std::minstd_rand& random) {
  std::vector<double> elements = Elements(twin);
  const std::vector<double> undisturbed = Elements(value.View());
  for (size_t i = 0; i < elements.size(); ++i) {
    const double sign = (random() & 1024) != 0 ? 1 : -1;
    if (!std::isfinite(elements[i])) continue;
    const double move = sign * (relative * std::abs(elements[i]) + absolute);
    const bool cancels =
        std::abs(elements[i] + move - undisturbed[i]) < std::abs(move) / 2;
    elements[i] += cancels ? -move : move;
  }
  return Store(twin.type, elements);
}

class SubgraphRunner final : public reference::Environment {
 public:
  absl::Status RunSubgraph(const Node& node, int index,
                           absl::Span<const TensorView> inputs,
                           absl::Span<OutputBuffer> outputs) override {
    NNRT_ASSIGN_OR_RETURN(const auto model, reference::CreateDevice()->Prepare(
                                                node.subgraphs[index], {}));
    NNRT_ASSIGN_OR_RETURN(const auto execution, model->CreateExecution());
    return execution->Run(inputs, outputs, {});
  }
};

// None if the node fails, or its results would be large.
std::vector<Tensor> Compute(const Graph& graph, const Node& node,
                            const std::vector<TensorView>& inputs) {
  std::vector<TensorView> outputs(node.outputs.size());
  const OpView op(graph, node, inputs, absl::MakeSpan(outputs));
  std::vector<OutputBuffer> buffers(outputs.size());
  SubgraphRunner runner;
  if (!InferNode(op).ok() || outputs[0].size() > kMostElements ||
      !reference::InferAndCompute(op, absl::MakeSpan(buffers), runner).ok()) {
    return {};
  }
  std::vector<Tensor> results;
  for (size_t i = 0; i < outputs.size(); ++i) {
    Tensor& result = results.emplace_back(graph.tensors[node.outputs[i]]);
    result.type = outputs[i].type;
    result.shape = outputs[i].shape;
    result.data = buffers[i].Release();
  }
  return results;
}

[[noreturn]] void Unknown(const std::string& name) {
  std::cerr << "a recipe names " << name << ", which does not exist\n";
  std::abort();
}

}  // namespace

Node MakeNode(const std::string& op, const Settings& settings) {
  const auto all = AllSignatures();
  const auto* signature =
      std::find_if(all.begin(), all.end(),
                   [&](const Signature* known) { return known->name == op; });
  if (signature == all.end()) Unknown(op);
  std::unique_ptr<OpBuilder> builder = CreateBuilder((*signature)->type);
  const auto& params = (*signature)->params;
  for (const Setting& setting : settings) {
    const ParamSpec* param =
        std::find_if(params.begin(), params.end(), [&](const ParamSpec& known) {
          return absl::string_view(known.name) == setting.name;
        });
    if (param == params.end()) Unknown(op + "." + setting.name);
    Attribute value;
    for (const double number : setting.values) {
      if (IsFloat(param->type)) {
        value.floats.push_back(static_cast<float>(number));
      } else {
        value.ints.push_back(static_cast<int64_t>(number));
      }
    }
    if (!builder->SetAttribute(*param, value).ok()) {
      Unknown("that value of " + op + "." + setting.name);
    }
  }
  return {.op = std::move(builder)};
}

std::vector<double> Elements(const TensorView& view) {
  std::vector<double> elements(view.size());
  ConvertElements(view.type, view.data, DataType::kFloat64, elements.data(),
                  view.size());
  return elements;
}

double Sketch::Uniform(double low, double high) {
  return low +
         (high - low) * std::ldexp(static_cast<double>(random_() >> 11), -53);
}

TensorId Sketch::Constant(Tensor like, const std::vector<double>& values) {
  like.data = Store(like.type, values);
  Value& value = values_.emplace_back(Value{like});
  value.twins.fill(like.data);
  value.root_mean_square = RootMeanSquare(like);
  return graph_.AddTensor(std::move(like));
}

TensorId Sketch::Feed(TensorId constant) {
  graph_.tensors[constant].data = {};
  graph_.inputs.push_back(constant);
  return constant;
}

TensorIds Sketch::Add(Node node, TensorIds inputs,
                      std::vector<Tensor> outputs) {
  if (std::count(inputs.begin(), inputs.end(), kNoTensor) != 0) return {};
  const size_t known = graph_.tensors.size();
  node.inputs = std::move(inputs);
  node.index = static_cast<int32_t>(graph_.nodes.size());
  for (Tensor& output : outputs) {
    node.outputs.push_back(graph_.AddTensor(std::move(output)));
  }
  values_.resize(graph_.tensors.size());
  if (!Calibrate(node) || !Evaluate(node) || !IsSteady(node)) {
    graph_.tensors.resize(known);
    values_.resize(known);
    return {};
  }
  return graph_.nodes.emplace_back(std::move(node)).outputs;
}

TensorId Sketch::Op(const std::string& op, TensorIds inputs,
                    const Settings& settings, DataType type) {
  const TensorIds outputs =
      Add(MakeNode(op, settings), std::move(inputs), {{.type = type}});
  return outputs.empty() ? kNoTensor : outputs[0];
}

// Declares the outputs. A first run with coarse entries shows the range of the
// results.
bool Sketch::Calibrate(const Node& node) {
  const Signature& signature = SignatureOf(node);
  for (int i = 0; i < std::ssize(node.outputs); ++i) {
    const int source = signature.output(i).type_of;
    if (source < 0) continue;
    Tensor& output = graph_.tensors[node.outputs[i]];
    output.type = type(node.inputs[source]);
    output.quantization = value(node.inputs[source]).quantization;
  }
  Tensor& output = graph_.tensors[node.outputs[0]];
  if (!output.is_quantized() || node.outputs.size() > 1 ||
      Chance(signature.Has(kMovesData) ? 0.9 : 0.15)) {
    return true;
  }
  constexpr double kCoarse = 0.25;
  const int32_t lowest = output.type == DataType::kInt8 ? -128 : 0;
  output.quantization =
      std::make_shared<Quantization>(Quantization{{kCoarse}, {lowest + 128}});
  if (!Evaluate(node)) return false;
  double low = 0;
  double high = 1;
  for (const double element : Elements(value(node.outputs[0]).View())) {
    low = std::min(low, (element - lowest - 128) * kCoarse);
    high = std::max(high, (element - lowest - 128) * kCoarse);
  }
  const double scale = (high - low) / 255 * Uniform(0.8, 1.2);
  output.quantization = std::make_shared<Quantization>(Quantization{
      {scale}, {lowest + std::min(static_cast<int32_t>(-low / scale), 255)}});
  return true;
}

bool Sketch::Evaluate(const Node& node) {
  std::vector<TensorView> inputs;
  for (const TensorId id : node.inputs) inputs.push_back(value(id).View());
  const std::vector<Tensor> results = Compute(graph_, node, inputs);
  for (size_t i = 0; i < results.size(); ++i) {
    Value& output = values_[node.outputs[i]];
    output = {.tensor = results[i],
              .root_mean_square = RootMeanSquare(results[i])};
    output.twins.fill(results[i].data);
    graph_.tensors[node.outputs[i]].type = results[i].type;
  }
  return !results.empty();
}

// Whether correct devices may differ on the node, given the same inputs.
bool Sketch::Rounds(const Node& node) const {
  const Tensor& output = value(node.outputs[0]);
  if (output.is_quantized()) {
    return !SignatureOf(node).Has(kMovesData) ||
           std::any_of(node.inputs.begin(), node.inputs.end(),
                       [&](TensorId id) {
                         return value(id).is_quantized() &&
                                *value(id).quantization != *output.quantization;
                       });
  }
  // A device may fuse it with the node before, and then rounds otherwise.
  if (IsOneOf(node, " QuantizeLinear DynamicQuantizeLinear ")) {
    return bound(node.inputs[0]) > 0;
  }
  if (node.type() == OH_NN_OPS_CAST) {
    return IsFloat(output.type) &&
           SizeOf(output.type) < SizeOf(type(node.inputs[0])) + 1;
  }
  return IsFloat(output.type) && !SignatureOf(node).Has(kMovesData) &&
         !Decides(graph_, node) &&
         !IsOneOf(node,
                  " Abs Concat Gather GatherElements GatherND Maximum MaxPool "
                  "Minimum Neg Pad PadAxes ReduceMax ReduceMin Relu Relu6 "
                  "Select Where ");
}

bool Sketch::EvaluateTwin(const Node& node, int twin, uint64_t seed,
                          bool rounds) {
  std::minstd_rand random(seed + twin / 2);
  const double sign = twin % 2 == 0 ? 1 : -1;
  std::vector<TensorView> inputs;
  std::vector<Buffer> disturbed;
  double largest_input = 0;
  for (const TensorId id : node.inputs) {
    TensorView& input = inputs.emplace_back(value(id).View());
    input.data = const_cast<std::byte*>(values_[id].twins[twin].data());
    // Only the first is data for certain; another may be an exponent or a
    // scale.
    if (!rounds || !IsFloat(input.type) || inputs.size() > 1) continue;
    largest_input = values_[id].root_mean_square;
    disturbed.push_back(
        Disturb(input, value(id), sign * RelativeError(input.type), 0, random));
    input.data = const_cast<std::byte*>(disturbed.back().data());
  }
  const std::vector<Tensor> results = Compute(graph_, node, inputs);
  for (size_t i = 0; i < results.size(); ++i) {
    Value& output = values_[node.outputs[i]];
    if (results[i].shape != output.tensor.shape) return false;
    output.twins[twin] = results[i].data;
    if (!rounds) continue;
    const double error = sign * RelativeError(output.tensor.type);
    if (HasSteps(node, output.tensor)) {
      output.twins[twin] =
          Disturb(results[i].View(), output.tensor, 0, sign, random);
    } else if (IsFloat(output.tensor.type)) {
      output.twins[twin] = Disturb(
          results[i].View(), output.tensor, error,
          error * (output.root_mean_square + largest_input / 10), random);
    }
  }
  return !results.empty();
}

// Sets the bounds of the node's outputs.
bool Sketch::IsSteady(const Node& node) {
  const bool rounds = Rounds(node);
  const bool decides = Decides(graph_, node);
  bool exact = !rounds;
  bool finite_inputs = true;
  for (const TensorId id : node.inputs) {
    exact &= bound(id) == 0;
    if (decides &&
        bound(id) > kMaxDriftToDecide * values_[id].root_mean_square) {
      return false;
    }
    for (const double element : Elements(value(id).View())) {
      finite_inputs &= std::isfinite(element);
    }
  }
  const uint64_t seed = random_();
  for (int twin = 0; twin < kTwins && !exact; ++twin) {
    if (!EvaluateTwin(node, twin, seed, rounds)) return false;
  }
  for (const TensorId id : node.outputs) {
    Value& output = values_[id];
    TensorView view = output.tensor.View();
    const std::vector<double> elements = Elements(view);
    double drift = 0;
    for (const Buffer& twin : output.twins) {
      view.data = const_cast<std::byte*>(twin.data());
      const std::vector<double> others = Elements(view);
      for (size_t i = 0; i < elements.size(); ++i) {
        const double element = elements[i];
        if (IsFloat(view.type) && std::isfinite(element) &&
            std::abs(element) > kLargest) {
          return false;
        }
        // `cpu` computes float16 in float32, where it would not overflow.
        if (view.type == DataType::kFloat16 && std::isinf(element) &&
            (rounds || finite_inputs)) {
          return false;
        }
        if (element == others[i] ||
            (std::isnan(element) && std::isnan(others[i]))) {
          continue;
        }
        if (!std::isfinite(element - others[i])) return false;
        drift = std::max(drift, std::abs(element - others[i]));
      }
    }
    if (drift > kMaxDrift * output.root_mean_square) return false;
    if (decides && drift > 0 &&
        !(node.type() == OH_NN_OPS_TOP_K && id == node.outputs[0])) {
      return false;
    }
    // A few twins show only the order of the error. A step is known better.
    output.bound = drift * (SizeOf(view.type) == 1 ? 2 : 4);
  }
  return true;
}

}  // namespace nnrt::random_graphs
