#include "tools/nnrt/check/suite/specimen.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <random>
#include <utility>

#include "absl/strings/str_join.h"
#include "device/reference/evaluate.h"
#include "ops/extension_types.h"
#include "ops/inference.h"
#include "ops/registry.h"
#include "tools/nnrt/inputs/random_input.h"
#include "tools/nnrt/io/array.h"

namespace nnrt::cli::suite {

namespace {

using Entries = std::shared_ptr<const Quantization>;

bool CanVary(const Sample& sample) {
  return std::any_of(sample.inputs.begin(), sample.inputs.end(),
                     [](const SampleInput& input) { return input.can_vary(); });
}

std::vector<bool> FedInputs(const Sample& sample, Form form) {
  std::vector<bool> fed;
  bool needs_one = !CanVary(sample);
  for (const SampleInput& input : sample.inputs) {
    fed.push_back(!input.always_constant &&
                  (input.is_listed()
                       ? form == Form::kFedLists
                       : std::exchange(needs_one, false) || input.can_vary() ||
                             form >= Form::kFedWeights));
  }
  return fed;
}

int32_t MiddleOf(DataType type) { return type == DataType::kUint8 ? 128 : 0; }

// Entries whose steps cover [low, high] and 0, with 27 to spare at each end.
Quantization Spanning(double low, double high, DataType type, bool exact) {
  low = std::min(low, 0.0);
  high = std::max(high, 0.0);
  double scale = (high > low ? high - low : 1) / 200;
  scale = exact ? std::exp2(std::ceil(std::log2(scale)))
                : static_cast<float>(scale);
  const auto centre =
      static_cast<int32_t>(std::lround((low + high) / 2 / scale));
  return {{scale}, {MiddleOf(type) - centre}};
}

Entries SpanningValues(const TensorView& values, DataType type) {
  double low = 0;
  double high = 0;
  for (int64_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values.Real(i))) continue;
    low = std::min(low, values.Real(i));
    high = std::max(high, values.Real(i));
  }
  return std::make_shared<Quantization>(
      Spanning(low, high, type, /*exact=*/false));
}

// A graph of one node, which reads `x` as its last `uses` inputs.
Graph Body(std::vector<Tensor> inputs, OpType type, int uses) {
  Graph body = {.tensors = std::move(inputs)};
  for (TensorId id = 0; id < std::ssize(body.tensors); ++id) {
    body.inputs.push_back(id);
  }
  body.outputs = {body.AddTensor({})};
  body.nodes.push_back({.op = CreateBuilder(type),
                        .inputs = TensorIds(uses, body.inputs.back()),
                        .outputs = {body.outputs[0]}});
  return body;
}

// An If negates its last input or takes its magnitude, and a Loop doubles it.
void AddSubgraphs(const Graph& graph, Node& node) {
  const Tensor& x = graph.tensors[node.inputs.back()];
  if (node.type() == kOpIf) {
    node.captures = 1;
    node.subgraphs = {Body({x}, OH_NN_OPS_NEG, 1), Body({x}, OH_NN_OPS_ABS, 1)};
    return;
  }
  Graph body = Body({{.type = DataType::kInt64, .shape = {}},
                     {.type = DataType::kBool, .shape = {}},
                     x},
                    OH_NN_OPS_ADD, 2);
  body.outputs.insert(body.outputs.begin(), body.inputs[1]);
  node.subgraphs = {std::move(body)};
}

// Input `i` of the sample is tensor `i` of the graph.
class SpecimenMaker {
 public:
  // `in_floats` puts FLOAT32 in the place of each quantised type.
  SpecimenMaker(const Recipe& recipe, uint32_t seed, bool in_floats)
      : recipe_(recipe),
        sample_(*recipe.sample),
        signature_(sample_.op->signature()),
        fed_(FedInputs(sample_, recipe.form)),
        seed_(seed),
        in_floats_(in_floats),
        generator_(seed) {}

  absl::StatusOr<Specimen> Make() {
    Node node = {.op = sample_.op};
    for (int i = 0; i < std::ssize(sample_.inputs); ++i) {
      NNRT_RETURN_IF_ERROR(AddInput(i));
      node.inputs.push_back(i);
    }
    if (signature_.subgraphs > 0) AddSubgraphs(graph_, node);
    for (node.index = 0; node.index < recipe_.nodes; ++node.index) {
      if (node.index > 0) node.inputs[0] = node.outputs[0];
      node.outputs.clear();
      for (int i = 0; i < std::ssize(sample_.outputs); ++i) {
        NNRT_ASSIGN_OR_RETURN(Tensor output, Output(i));
        node.outputs.push_back(graph_.AddTensor(std::move(output)));
      }
      graph_.nodes.push_back(node);
    }
    graph_.outputs.assign(node.outputs.begin(), node.outputs.end());
    NNRT_RETURN_IF_ERROR(InferGraph(graph_, reference::EvaluateConstant));
    if (graph_.nodes.empty()) {
      return InvalidError(signature_.name,
                          " is folded, and so reaches no device");
    }

    const bool dynamic = recipe_.form == Form::kDynamic;
    std::vector<Arrays> feeds(dynamic ? std::size(kExtents) : 2);
    // A later run's numbers depend on those before it.
    if (SignatureOf(graph_.nodes.back()).Has(kDraws)) feeds.resize(1);
    for (size_t run = 0; run < feeds.size(); ++run) {
      for (const TensorId id : graph_.inputs) {
        NNRT_ASSIGN_OR_RETURN(feeds[run].emplace_back(),
                              Draw(id, dynamic ? run : 0));
      }
    }
    return Specimen{std::move(graph_), std::move(feeds)};
  }

 private:
  const ElementType& Actual(const ElementType& type) const {
    return in_floats_ && type.quantized ? PlainType(DataType::kFloat32) : type;
  }

  const ElementType& InputType(int index) const {
    const SampleInput& input = sample_.inputs[index];
    const InputSpec& spec = signature_.input(index);
    const ElementType& tested = Actual(*recipe_.type);
    if (input.type != nullptr) return Actual(*input.type);
    if (spec.type_of >= 0) return InputType(spec.type_of);
    if (index == sample_.Subject() ||
        (!input.is_listed() && tested.IsIn(spec.types))) {
      return tested;
    }
    // Indices take turns to be of each width.
    const bool wide =
        (sample_.number + static_cast<int>(recipe_.form)) % 2 == 0;
    for (const DataType type :
         {wide ? DataType::kInt64 : DataType::kInt32, DataType::kInt32,
          DataType::kInt64, DataType::kFloat32}) {
      if (spec.types.Has(type)) return PlainType(type);
    }
    return PlainType(DataType::kBool);
  }

  // No two inputs have the same entries, so a device cannot mix them up unseen.
  // Weights are centred on 0 where converters make them so.
  Entries InputEntries(int index, DataType type) const {
    for (const Tensor& earlier : graph_.tensors) {
      if (sample_.shares_entries && earlier.is_quantized()) {
        return earlier.quantization;
      }
    }
    const SampleInput& input = sample_.inputs[index];
    const bool centred =
        input.channel_axis || (!fed_[index] && type == DataType::kInt8);
    const double most = std::max(-input.low, input.high);
    Quantization entries =
        Spanning(centred ? -most : input.low, centred ? most : input.high, type,
                 /*exact=*/true);
    entries.scales[0] *= 1 + index % 2;
    if (!centred) entries.zero_points[0] += 5 - 9 * (index % 3);
    for (int64_t c = 1;
         input.channel_axis && c < input.dims[*input.channel_axis]; ++c) {
      entries.scales.push_back(
          std::ldexp(entries.scales[0], static_cast<int>(c % 3)));
      entries.zero_points.push_back(MiddleOf(type));
    }
    return std::make_shared<Quantization>(std::move(entries));
  }

  absl::Status AddInput(int index) {
    const SampleInput& input = sample_.inputs[index];
    const ElementType& type = InputType(index);
    Tensor tensor = {
        .name = index < signature_.inputs.size() ? signature_.inputs[index].name
                                                 : absl::StrCat("input", index),
        .type = type.type,
        .shape = input.ShapeIn(0),
        .quantization =
            type.quantized ? InputEntries(index, type.type) : nullptr,
        .format = input.format};
    for (int axis = 0; axis < tensor.shape.rank(); ++axis) {
      if (recipe_.form == Form::kDynamic && input.dims[axis] < 0) {
        tensor.shape[axis] = kDynamic;
      }
    }
    graph_.AddTensor(std::move(tensor));
    if (fed_[index]) {
      graph_.inputs.push_back(index);
    } else {
      NNRT_ASSIGN_OR_RETURN(graph_.tensors[index], Draw(index, 0));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> Output(int index) {
    const SampleOutput& output = sample_.outputs[index];
    const OutputSpec& spec = signature_.output(index);
    const ElementType* type =
        output.has_tested_type ? recipe_.type : output.type;
    if (type == nullptr && spec.type_of >= 0) type = &InputType(spec.type_of);
    Tensor tensor = {.name = absl::StrCat("output", graph_.tensors.size() -
                                                        sample_.inputs.size())};
    if (type == nullptr) return tensor;
    tensor.type = Actual(*type).type;
    if (!Actual(*type).quantized) return tensor;
    if (sample_.shares_entries && spec.type_of >= 0) {
      tensor.quantization = graph_.tensors[spec.type_of].quantization;
      return tensor;
    }
    // As a converter does, take the range from a run in floats.
    NNRT_ASSIGN_OR_RETURN(
        Specimen real,
        SpecimenMaker(recipe_, seed_, /*in_floats=*/true).Make());
    real.feeds.resize(1);
    NNRT_ASSIGN_OR_RETURN(const std::vector<Arrays> results,
                          ExpectedOutputs(real));
    tensor.quantization = SpanningValues(results[0][index].View(), tensor.type);
    return tensor;
  }

  double DrawNumber(const SampleInput& input, DataType type, bool is_real) {
    const double unit = DrawUnit(generator_);
    if (type == DataType::kBool) return unit < 0.7 || input.low > 0 ? 1 : 0;
    double low = input.low;
    double step = input.step;
    if (!is_real) {
      low = std::ceil(type >= DataType::kUint8 ? std::max(low, 0.0) : low);
      step = 1;
    }
    if (step > 0) {
      return low +
             step *
                 std::floor(unit * (std::floor((input.high - low) / step) + 1));
    }
    return Half::FromFloat(static_cast<float>(low + unit * (input.high - low)))
        .ToFloat();
  }

  // The entries that turn an input's real values into its elements, if any do.
  std::optional<Quantization> Steps(int index) const {
    const Tensor& tensor = graph_.tensors[index];
    if (tensor.is_quantized()) return *tensor.quantization;
    const bool is_bias =
        tensor.type == DataType::kInt32 && !sample_.inputs[index].is_listed() &&
        signature_.input(index).types.Has(DataType::kFloat32) && index > 1 &&
        graph_.tensors[1].is_quantized();
    if (!is_bias) return std::nullopt;
    Quantization steps = *graph_.tensors[1].quantization;
    for (double& scale : steps.scales) {
      scale *= graph_.tensors[0].quantization->scales[0];
    }
    steps.zero_points.assign(steps.scales.size(), 0);
    return steps;
  }

  absl::StatusOr<Tensor> Draw(int index, size_t run) {
    const SampleInput& input = sample_.inputs[index];
    const std::optional<Quantization> steps = Steps(index);
    Tensor tensor = graph_.tensors[index];
    tensor.shape = input.ShapeIn(run);
    const int64_t per_channel =
        input.channel_axis
            ? tensor.shape.Product(*input.channel_axis + 1, tensor.shape.rank())
            : 1;
    const auto fill = [&](const TensorView& view) {
      for (int64_t i = 0, count = view.size(); i < count; ++i) {
        double value =
            input.is_listed()
                ? input.values[i]
                : DrawNumber(input, view.type, steps || IsFloat(view.type));
        if (steps) {
          const size_t entry = i / per_channel % steps->scales.size();
          value = std::round(value / steps->scales[entry]) +
                  steps->zero_points[entry];
        }
        SetElement(view, i, value);
      }
    };
    NNRT_ASSIGN_OR_RETURN(const Tensor array,
                          MakeArray(tensor.type, tensor.shape, fill));
    tensor.data = array.data;
    return tensor;
  }

  const Recipe& recipe_;
  const Sample& sample_;
  const Signature& signature_;
  const std::vector<bool> fed_;
  const uint32_t seed_;
  const bool in_floats_;
  std::mt19937 generator_;
  Graph graph_;
};

std::string DescribeTensor(const Tensor& tensor) {
  constexpr int64_t kMostListed = 8;
  const TensorView view = tensor.View();
  std::string text = absl::StrCat(
      tensor.name, tensor.is_constant() ? " constant " : " ", view.ToString());
  if (tensor.format != OH_NN_FORMAT_NONE) {
    text += tensor.format == OH_NN_FORMAT_NHWC ? " NHWC" : " NCHW";
  }
  if (const Quantization* entries = view.quantization) {
    absl::StrAppend(&text, " scale ", absl::StrJoin(entries->scales, "/"),
                    " zero point ", entries->zero_points[0]);
  } else if (tensor.is_constant() && IsInteger(view.type) &&
             view.size() <= kMostListed) {
    absl::StrAppend(&text, " = ", ToString(view.Ints()));
  }
  return text;
}

}  // namespace

const char* Name(Form form) {
  constexpr const char* kNames[] = {"static", "dynamic", "fed weights",
                                    "fed lists"};
  return kNames[static_cast<int>(form)];
}

bool HasForm(const Sample& sample, Form form) {
  if (form == Form::kDynamic) return CanVary(sample);
  if (sample.op->signature().Has(kReadsOnlyShapes)) return false;
  const std::vector<bool> earlier =
      form == Form::kStatic
          ? std::vector<bool>(sample.inputs.size())
          : FedInputs(sample, form == Form::kFedLists ? Form::kFedWeights
                                                      : Form::kStatic);
  return FedInputs(sample, form) != earlier;
}

absl::StatusOr<Specimen> MakeSpecimen(const Recipe& recipe, uint32_t seed) {
  absl::StatusOr<Specimen> specimen =
      SpecimenMaker(recipe, seed, /*in_floats=*/false).Make();
  if (specimen.ok() && recipe.spoil != nullptr) {
    recipe.spoil(specimen->graph);
    specimen->feeds.clear();
  }
  return specimen;
}

absl::StatusOr<std::vector<Arrays>> ExpectedOutputs(const Specimen& specimen) {
  std::vector<Arrays> outputs;
  for (const Arrays& inputs : specimen.feeds) {
    NNRT_ASSIGN_OR_RETURN(outputs.emplace_back(),
                          RunOnReference(specimen.graph, inputs));
  }
  return outputs;
}

std::string Describe(const Graph& graph) {
  const Node& node = graph.nodes.front();
  const OpBuilder& op = BuilderOf(node);
  const auto describe_all = [&](const TensorIds& ids) {
    return absl::StrJoin(ids, ", ", [&](std::string* text, TensorId id) {
      *text += DescribeTensor(graph.tensors[id]);
    });
  };
  std::string text = absl::StrCat(op.name(), "(", describe_all(node.inputs));
  const std::unique_ptr<OpBuilder> plain = CreateBuilder(op.type());
  for (const ParamSpec& param : op.signature().params) {
    const Attribute value = op.GetAttribute(param);
    if (value == plain->GetAttribute(param)) continue;
    absl::StrAppend(&text, ", ", param.name, " = ",
                    absl::StrJoin(value.ints, "/"),
                    absl::StrJoin(value.floats, "/"));
  }
  absl::StrAppend(&text, ") -> ", describe_all(node.outputs));
  if (graph.nodes.size() > 1) {
    absl::StrAppend(&text, ", ", graph.nodes.size(), " times in a chain");
  }
  return text;
}

}  // namespace nnrt::cli::suite
