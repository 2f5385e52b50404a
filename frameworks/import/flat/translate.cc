#include "frameworks/import/flat/translate.h"

#include <charconv>
#include <memory>
#include <utility>

#include "frameworks/import/flat/scope.h"
#include "graph/budget.h"
#include "ops/elementwise/quantize.h"
#include "ops/inference.h"

namespace nnrt::flat {

namespace {

absl::StatusOr<Outline::Operators> CountOperators(const Model& model) {
  Outline::Operators operators;
  size_t count = 0;
  for (int64_t b = 0; b < model.body_count(); ++b) {
    NNRT_ASSIGN_OR_RETURN(const Body body, model.ReadBody(b));
    NNRT_RETURN_IF_ERROR(SpendOn(body));
    count += body.node_count;
    NNRT_RETURN_IF_ERROR(CheckCount("nodes", count, kMaxNodes));
    for (int64_t i = 0; i < body.node_count; ++i) {
      NNRT_ASSIGN_OR_RETURN(const FileNode node, model.ReadNode(b, i));
      NNRT_RETURN_IF_ERROR(SpendOn(node));
      Outline::Operator& found = operators[node.op];
      found = {found.nodes + 1, node.converter == nullptr};
    }
  }
  return operators;
}

// An input or an output. It keeps its entries if a graph's tensor can.
absl::StatusOr<Tensor> ReadEnd(Model& model, int64_t index, bool is_output) {
  const std::string noun = is_output ? "output " : "input ";
  absl::StatusOr<FileTensor> end = ReadChecked(model, 0, index, false);
  if (!end.ok()) return InContext("an " + noun + "is wrong", end.status());
  Tensor& tensor = end->tensor;
  tensor.name = model.NameOf(index, is_output, tensor.name);
  if (end->is_complex) {
    return UnsupportedError(noun, Quoted(tensor.name),
                            ": only the inside of a model may be complex");
  }
  if (!tensor.is_quantized() || tensor.quantization->per_channel()) {
    tensor.quantization = nullptr;
  }
  return tensor;
}

Metadata::Axes AxesOf(const Shape& shape) {
  Metadata::Axes axes;
  for (const int64_t extent : shape.dims()) axes.push_back({extent});
  return axes;
}

// An app needs them to make sense of the integers.
void NoteEntries(const Tensor& end, Metadata& metadata) {
  if (!end.is_quantized()) return;
  char digits[32];
  const auto scale = static_cast<float>(end.quantization->scales[0]);
  metadata.properties[end.name + ".scale"] = {
      digits, std::to_chars(digits, std::end(digits), scale).ptr};
  metadata.properties[end.name + ".zero_point"] =
      absl::StrCat(end.quantization->zero_points[0]);
}

// The same bytes with other entries, or none.
TensorId Reinterpret(GraphWriter& graph, TensorId x,
                     std::shared_ptr<const Quantization> entries) {
  const TensorId y = graph.Add<ReinterpretBuilder>({x}, {}, graph.type(x));
  graph.tensor(y).quantization = std::move(entries);
  return y;
}

}  // namespace

const Converter* FindConverter(absl::Span<const Converters> families,
                               absl::string_view op) {
  for (const Converters family : families) {
    for (const Converter& converter : family) {
      if (converter.op == op) return &converter;
    }
  }
  return nullptr;
}

absl::StatusOr<Graph> Translate(Model& model, const ImportOptions& options) {
  if (!options.fed_initializers.empty()) {
    return InvalidError("only an ONNX model has initializers to feed");
  }
  NNRT_ASSIGN_OR_RETURN(const auto operators, CountOperators(model));
  NNRT_RETURN_IF_ERROR(CheckNoneMissing(model.format(), operators));
  NNRT_ASSIGN_OR_RETURN(const Body body, model.ReadBody(0));
  if (body.outputs.empty()) return InvalidError("the model has no outputs");

  Graph graph;
  GraphWriter writer(graph);
  Metadata metadata = model.ReadMetadata();
  TensorIds inputs;
  for (const int64_t index : body.inputs) {
    NNRT_ASSIGN_OR_RETURN(Tensor input, ReadEnd(model, index, false));
    input.shape = options.ShapeOf(inputs.size(), input.shape);
    NoteEntries(input, metadata);
    metadata.inputs.push_back(AxesOf(input.shape));
    const TensorId id = graph.inputs.emplace_back(writer.AddTensor(input));
    inputs.push_back(input.is_quantized() ? Reinterpret(writer, id, nullptr)
                                          : id);
  }
  const TensorIds outputs = Scope(model, writer, 0).AddBody(inputs);
  NNRT_RETURN_IF_ERROR(writer.status());
  for (size_t i = 0; i < outputs.size(); ++i) {
    NNRT_ASSIGN_OR_RETURN(const Tensor declared,
                          ReadEnd(model, body.outputs[i], true));
    TensorId id = outputs[i];
    if (declared.type == DataType::kFloat16) {
      id = writer.Cast(id, declared.type);
    } else if (declared.is_quantized()) {
      id = Reinterpret(writer, id, declared.quantization);
    }
    graph.outputs.push_back(id);
    NoteEntries(declared, metadata);
    graph.output_names.push_back(declared.name);
    metadata.outputs.push_back(AxesOf(writer.shape(id)));
  }
  NNRT_RETURN_IF_ERROR(writer.Finish());
  graph.metadata = std::make_shared<Metadata>(std::move(metadata));
  Prune(graph);
  return graph;
}

absl::StatusOr<Outline> ReadOutline(Model& model) {
  const Budget budget(0);
  Outline outline;
  NNRT_ASSIGN_OR_RETURN(outline.operators, CountOperators(model));
  NNRT_ASSIGN_OR_RETURN(const Body body, model.ReadBody(0));
  for (const int64_t index : body.inputs) {
    outline.inputs.push_back(ReadEnd(model, index, false).value_or(Tensor()));
  }
  for (const int64_t index : body.outputs) {
    outline.outputs.push_back(ReadEnd(model, index, true).value_or(Tensor()));
  }
  return outline;
}

}  // namespace nnrt::flat
