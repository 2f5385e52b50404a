#include "tools/nnrt/inputs/random_input.h"

#include <cmath>
#include <random>

#include "tools/nnrt/inputs/extents.h"
#include "tools/nnrt/io/array.h"

namespace nnrt::cli {

namespace {

// Uniform in [low, high), or `low` if they are equal.
struct Range {
  double low = 0;
  double high = 0;
};

// Integers are mostly indices or lengths, and only their names say of what.
Range RangeFor(const Tensor& input, const std::vector<Tensor>& all) {
  constexpr double kSmallVocabulary = 100;
  constexpr double kSpeechRate = 16000;
  const std::string& name = input.name;
  const bool is_few = input.shape.rank() <= 1;
  if (NameHas(name, {"mask", "use_cache"})) return {1, 1};
  if (is_few &&
      (name == "sr" || NameHas(name, {"sample_rate", "sampling_rate"}))) {
    return {kSpeechRate, kSpeechRate};
  }
  if (IsFloat(input.type)) {
    return is_few && NameHas(name, {"speed", "scales"}) ? Range{1, 1}
                                                        : Range{-1, 1};
  }
  if (input.type == DataType::kUint8) return {0, 256};
  if (input.type == DataType::kInt8) return {-128, 128};
  if (is_few && NameHas(name, {"length", "lens"}) && all[0].shape.rank() > 1) {
    const auto length = static_cast<double>(all[0].shape.back());
    return {length, length};
  }
  if (NameHas(name, {"type", "segment"})) return {0, 0};
  return {0, NameHas(name, {"ids", "token"}) ? kSmallVocabulary : 2};
}

void FillRandomly(const Tensor& input, Range range, std::mt19937& generator,
                  const TensorView& view) {
  const bool counts_up =
      IsInteger(input.type) && NameHas(input.name, {"position"}) &&
      !NameHas(input.name, {"mask"}) && view.shape.rank() > 0;
  for (int64_t i = 0, count = view.size(); i < count; ++i) {
    const double unit = DrawUnit(generator);
    const double value = counts_up
                             ? static_cast<double>(i % view.shape.back())
                             : range.low + unit * (range.high - range.low);
    SetElement(view, i, IsFloat(view.type) ? value : std::floor(value));
  }
}

}  // namespace

absl::StatusOr<std::vector<Tensor>> RandomInputs(
    const std::vector<Tensor>& inputs, const RandomOptions& options) {
  std::mt19937 generator(options.seed);
  std::vector<Tensor> values;
  for (const Tensor& input : inputs) {
    NNRT_ASSIGN_OR_RETURN(
        values.emplace_back(),
        MakeArray(input.type, input.shape, [&](const TensorView& view) {
          FillRandomly(input, RangeFor(input, inputs), generator, view);
        }));
  }
  return values;
}

absl::StatusOr<std::vector<Tensor>> RandomInputs(const Graph& graph,
                                                 const RandomOptions& options) {
  NNRT_ASSIGN_OR_RETURN(const Extents extents, Extents::Guess(graph, options));
  return RandomInputs(extents.Inputs(), options);
}

}  // namespace nnrt::cli
