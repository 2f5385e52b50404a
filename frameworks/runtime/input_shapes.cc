#include "frameworks/runtime/input_shapes.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "frameworks/runtime/errors.h"

namespace nnrt {

namespace {

struct Pin {
  absl::string_view input;
  Shape shape;
};

absl::Status AppendDims(absl::string_view text, Shape& shape) {
  for (const absl::string_view word : absl::StrSplit(text, 'x')) {
    int64_t dim = kDynamic;
    if (absl::StripAsciiWhitespace(word) != "?" &&
        !absl::SimpleAtoi(word, &dim)) {
      return InvalidError("expected a dimension, found ", Quoted(word));
    }
    shape.dims().push_back(dim);
  }
  return CheckLimits(shape);
}

absl::StatusOr<std::vector<Pin>> ParsePins(absl::string_view text) {
  std::vector<Pin> pins;
  // '|' joins the values of a config that is added twice.
  for (absl::string_view piece :
       absl::StrSplit(text, absl::ByAnyChar(",;|"), absl::SkipWhitespace())) {
    // Names may have colons of their own. A piece with no name continues the
    // shape before it, as in "image:1,3,224,224".
    if (const size_t colon = piece.find_last_of(":=");
        colon != absl::string_view::npos) {
      pins.push_back({absl::StripAsciiWhitespace(piece.substr(0, colon))});
      piece.remove_prefix(colon + 1);
    } else if (pins.empty()) {
      return InvalidError(
          "expected NAME:SHAPE, such as image:1x3x224x224, found ",
          Quoted(piece));
    }
    if (!piece.empty()) {
      NNRT_RETURN_IF_ERROR(AppendDims(piece, pins.back().shape));
    }
  }
  return pins;
}

absl::StatusOr<TensorId> FindInput(const Graph& graph, absl::string_view name) {
  for (const TensorId id : graph.inputs) {
    if (graph.tensors[id].name == name) return id;
  }
  size_t position = 0;
  if (absl::SimpleAtoi(name, &position) && position < graph.inputs.size()) {
    return graph.inputs[position];
  }
  return InvalidError("the model has no input ", Quoted(name));
}

absl::Status ApplyPins(absl::string_view text, Graph& graph) {
  NNRT_ASSIGN_OR_RETURN(const std::vector<Pin> pins, ParsePins(text));
  for (const Pin& pin : pins) {
    NNRT_ASSIGN_OR_RETURN(const TensorId id, FindInput(graph, pin.input));
    Shape& shape = graph.tensors[id].shape;
    std::optional<Shape> merged = Merge(shape, pin.shape);
    if (!merged) {
      return InvalidError("input ", Quoted(pin.input),
                          ": expected a shape like ", shape.ToString(),
                          ", found ", pin.shape.ToString());
    }
    shape = *std::move(merged);
    graph.is_optimized = false;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status PinInputShapes(absl::string_view text, Graph& graph) {
  return InContext(kInputShapesConfig, ApplyPins(text, graph));
}

absl::Status PinInputShapes(const CompileOptions& options, Graph& graph) {
  const auto config = options.configs.find(kInputShapesConfig);
  if (config == options.configs.end()) return absl::OkStatus();
  return OrReturnCode(PinInputShapes(config->second, graph),
                      OH_NN_INVALID_PARAMETER);
}

}  // namespace nnrt
