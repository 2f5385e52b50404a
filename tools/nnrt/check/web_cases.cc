// ONNX Runtime Web's operator tests. Each case becomes a one-node ONNX model.
#include <utility>

#include "absl/algorithm/container.h"
#include "tools/nnrt/check/case_fields.h"
#include "tools/nnrt/check/cases.h"
#include "tools/nnrt/check/onnx_wire.h"
#include "tools/nnrt/io/array.h"

namespace nnrt::cli {

namespace {

constexpr int64_t kDefaultOpset = 19;

using Nodes = std::vector<JsonNode>;

absl::StatusOr<Nodes> OptionalItems(const JsonNode& list) {
  return list.is_null() ? Nodes() : list.Items();
}

absl::StatusOr<Tensor> ReadTensor(const JsonNode& source) {
  NNRT_ASSIGN_OR_RETURN(const DataType type, ReadType(source["type"]));
  NNRT_ASSIGN_OR_RETURN(const Shape shape, ReadShape(source["dims"]));
  const JsonNode data = source["data"];
  if (data.length() != shape.NumElements()) {
    return data.Mismatch(absl::StrCat("a list of ", shape.NumElements(),
                                      " for ", shape.ToString()));
  }
  absl::Status status;
  absl::StatusOr<Tensor> tensor =
      MakeArray(type, shape, [&](const TensorView& view) {
        status = data.ForEachNumber([&](int64_t i, long double value) {
          return StoreElement(view, i, value);
        });
      });
  NNRT_RETURN_IF_ERROR(status);
  return tensor;
}

// An operand is left out by `"data": null`. One whose data is missing, perhaps
// by a slip of the keyboard, must not pass for that.
bool IsLeftOut(const JsonNode& operand) {
  return operand.Has("data") && operand["data"].is_null();
}

// Gives the operands that are there, and the names of all.
absl::StatusOr<Arrays> ReadOperands(const JsonNode& list,
                                    absl::string_view prefix,
                                    std::vector<std::string>& names) {
  NNRT_ASSIGN_OR_RETURN(const Nodes items, list.Items());
  Arrays operands;
  for (const JsonNode& item : items) {
    names.emplace_back();
    if (IsLeftOut(item)) continue;
    NNRT_ASSIGN_OR_RETURN(operands.emplace_back(), ReadTensor(item));
    operands.back().name = names.back() =
        absl::StrCat(prefix, names.size() - 1);
  }
  return operands;
}

absl::StatusOr<OnnxAttribute::Value> ReadAttributeValue(
    const JsonNode& attribute) {
  NNRT_ASSIGN_OR_RETURN(const std::string type, attribute["type"].Text());
  const JsonNode data = attribute["data"];
  if (type == "int") return data.Integer();
  if (type == "float") return data.Real();
  if (type == "string") return data.Text();
  if (type == "ints") return data.List(&JsonNode::Integer);
  if (type == "floats") return data.List(&JsonNode::Real);
  if (type == "strings") return data.List(&JsonNode::Text);
  return attribute["type"].Mismatch(
      "int, ints, float, floats, string or strings");
}

// The node belongs to the domain that the test names.
absl::Status ReadOpsets(const JsonNode& test, OnnxModel& model,
                        OnnxNode& node) {
  NNRT_ASSIGN_OR_RETURN(Nodes sets, OptionalItems(test["opsets"]));
  if (!test["opset"].is_null()) sets.push_back(test["opset"]);
  model.opsets[""] = kDefaultOpset;
  for (const JsonNode& set : sets) {
    std::string domain;
    if (!set["domain"].is_null()) {
      NNRT_ASSIGN_OR_RETURN(domain, set["domain"].Text());
    }
    if (domain == "ai.onnx") domain.clear();
    if (!domain.empty()) node.domain = domain;
    NNRT_ASSIGN_OR_RETURN(model.opsets[domain], set["version"].Integer());
  }
  return absl::OkStatus();
}

absl::StatusOr<Shape> DeclaredShape(const JsonNode& definitions, size_t input,
                                    const Shape& actual) {
  if (!definitions.is_list()) {
    const std::string word = definitions.Text().value_or("");
    if (definitions.is_null() || word == "static") return actual;
    if (word == "rankOnly") return Shape::Dynamic(actual.rank());
    if (word == "none") return Shape::UnknownRank();
    return definitions.Mismatch(R"(a list, "none", "rankOnly" or "static")");
  }
  NNRT_ASSIGN_OR_RETURN(const Nodes shapes, definitions.Items());
  if (input >= shapes.size()) {
    return definitions.Mismatch("an entry for each input");
  }
  if (shapes[input].is_null()) return Shape::UnknownRank();
  NNRT_ASSIGN_OR_RETURN(const Nodes extents, shapes[input].Items());
  Shape shape;
  for (const JsonNode& extent : extents) {
    NNRT_ASSIGN_OR_RETURN(shape.dims().emplace_back(),
                          extent.Text().ok() ? kDynamic : extent.Integer());
  }
  return shape;
}

Verdict RunCase(const JsonNode& test, const JsonNode& source,
                const Trial& trial) {
  OnnxModel model;
  OnnxNode& node = model.nodes.emplace_back();
  NNRT_ASSIGN_OR_RETURN(node.op, test["operator"].Text());
  NNRT_RETURN_IF_ERROR(ReadOpsets(test, model, node));
  NNRT_ASSIGN_OR_RETURN(const Nodes attributes,
                        OptionalItems(test["attributes"]));
  for (const JsonNode& item : attributes) {
    OnnxAttribute& attribute = node.attributes.emplace_back();
    NNRT_ASSIGN_OR_RETURN(attribute.name, item["name"].Text());
    NNRT_ASSIGN_OR_RETURN(attribute.value, ReadAttributeValue(item));
  }
  NNRT_ASSIGN_OR_RETURN(const Arrays inputs,
                        ReadOperands(source["inputs"], "input_", node.inputs));
  NNRT_ASSIGN_OR_RETURN(
      const Arrays expected,
      ReadOperands(source["outputs"], "output_", node.outputs));
  if (expected.empty()) {
    return source.Locate(InvalidError("the case expects no output"));
  }
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i].empty()) continue;
    const Tensor& value = inputs[model.inputs.size()];
    NNRT_ASSIGN_OR_RETURN(
        const Shape shape,
        DeclaredShape(test["inputShapeDefinitions"], i, value.shape));
    model.inputs.push_back({value.name, value.type, shape});
  }
  for (const Tensor& output : expected) model.outputs.push_back(output.name);

  NNRT_ASSIGN_OR_RETURN(const Graph graph, ImportModel(model));
  NNRT_ASSIGN_OR_RETURN(const Arrays found, trial.Run(graph, inputs));
  return trial.Judge(found, expected, FixedTolerances(1e-3, 1e-5));
}

}  // namespace

absl::StatusOr<std::vector<Case>> WebCases(const std::string& path,
                                           const JsonNode& test) {
  NNRT_ASSIGN_OR_RETURN(const Nodes sources, test["cases"].Items());
  const std::string name =
      test["name"].Text().value_or(test["operator"].Text().value_or("test"));
  std::vector<Case> cases;
  for (const JsonNode& source : sources) {
    cases.push_back({path,
                     absl::StrCat(name, " / ",
                                  source["name"].Text().value_or(
                                      absl::StrCat("case ", cases.size()))),
                     [test, source](Trial& trial) {
                       return RunCase(test, source, trial);
                     }});
  }
  return cases;
}

}  // namespace nnrt::cli
