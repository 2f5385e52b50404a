#include "tools/nnrt/inputs/random_input.h"

#include <cmath>
#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "frameworks/runtime/input_shapes.h"
#include "tools/nnrt/io/array.h"

namespace nnrt::cli {

namespace {

// Uniform in [low, high), or `low` if they are equal.
struct Range {
  double low = 0;
  double high = 0;
};

bool NameHas(const Tensor& input, absl::string_view word) {
  return absl::StrContains(absl::AsciiStrToLower(input.name), word);
}

// Integers are mostly indices, and only their names say into what.
Range RangeFor(const Tensor& input) {
  constexpr double kSmallVocabulary = 100;
  if (NameHas(input, "mask")) return {1, 1};
  if (IsFloat(input.type)) return {-1, 1};
  if (input.type == DataType::kUint8) return {0, 256};
  if (input.type == DataType::kInt8) return {-128, 128};
  if (NameHas(input, "type") || NameHas(input, "segment")) return {0, 0};
  if (NameHas(input, "ids") || NameHas(input, "token")) {
    return {0, kSmallVocabulary};
  }
  return {0, 2};
}

void FillRandomly(const Tensor& input, std::mt19937& generator,
                  const TensorView& view) {
  const Range range = RangeFor(input);
  const bool counts_up = IsInteger(input.type) && NameHas(input, "position") &&
                         !NameHas(input, "mask") && view.shape.rank() > 0;
  for (int64_t i = 0, count = view.size(); i < count; ++i) {
    const double unit = DrawUnit(generator);
    const double value = counts_up
                             ? static_cast<double>(i % view.shape.back())
                             : range.low + unit * (range.high - range.low);
    SetElement(view, i, IsFloat(view.type) ? value : std::floor(value));
  }
}

}  // namespace

absl::StatusOr<Shape> AssumeShape(const Tensor& input,
                                  const RandomOptions& options) {
  Shape shape = input.shape;
  if (!shape.has_rank()) {
    return InvalidError("the model gives no shape for input ",
                        Quoted(input.name), "; set one with --shape");
  }
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == kDynamic) {
      shape[axis] = axis == 0 ? 1 : options.dynamic_size;
    }
  }
  return shape;
}

absl::StatusOr<std::vector<Tensor>> RandomInputs(
    const std::vector<Tensor>& inputs, const RandomOptions& options) {
  std::mt19937 generator(options.seed);
  std::vector<Tensor> values;
  Graph sized;
  for (const Tensor& input : inputs)
    sized.inputs.push_back(sized.AddTensor(input));
  NNRT_RETURN_IF_ERROR(
      PinInputShapes(absl::StrJoin(options.sizes, ","), sized));
  for (const Tensor& input : sized.tensors) {
    NNRT_ASSIGN_OR_RETURN(const Shape shape, AssumeShape(input, options));
    NNRT_ASSIGN_OR_RETURN(
        values.emplace_back(),
        MakeArray(input.type, shape, [&](const TensorView& view) {
          FillRandomly(input, generator, view);
        }));
  }
  return values;
}

absl::StatusOr<std::vector<Tensor>> RandomInputs(const Graph& graph,
                                                 const RandomOptions& options) {
  std::vector<Tensor> inputs;
  inputs.reserve(graph.inputs.size());
  for (const TensorId id : graph.inputs) inputs.push_back(graph.tensors[id]);
  return RandomInputs(inputs, options);
}

}  // namespace nnrt::cli
