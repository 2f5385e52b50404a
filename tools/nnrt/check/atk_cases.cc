// ATK's cases: a PyTorch function, and how to draw its arguments.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <utility>

#include "tools/nnrt/check/case_fields.h"
#include "tools/nnrt/check/cases.h"
#include "tools/nnrt/check/torch_functions.h"
#include "tools/nnrt/inputs/random_input.h"
#include "tools/nnrt/io/array.h"

namespace nnrt::cli {

namespace {

// A few bytes of a file can ask for any size.
constexpr size_t kMaxTensorBytes = size_t{1} << 31;
// How far an open end of a range reaches past 0, or past its other end.
constexpr double kOpenReach = 100;

absl::Status CheckSize(const TensorView& view) {
  if (!view.shape.IsStatic() || view.bytes() <= kMaxTensorBytes) {
    return absl::OkStatus();
  }
  return InvalidError(view.ToString(),
                      " is larger than a case's limit of 2 GiB");
}

// The nearest value that an integer type holds.
double Saturate(double value, DataType type) {
  if (type == DataType::kBool) return std::clamp(value, 0.0, 1.0);
  uint64_t element = 0;
  const TensorView view = {.type = type, .data = &element};
  SetElement(view, 0, value);
  return view.Real(0);
}

absl::StatusOr<std::pair<double, double>> ReadRange(const JsonNode& range,
                                                    DataType type) {
  if (range.is_object()) {
    return UnsupportedError(
        "a distribution as 'range_values' is not supported");
  }
  std::vector<double> bounds = {-INFINITY, INFINITY};
  if (!range.is_null()) {
    NNRT_ASSIGN_OR_RETURN(bounds, range.List(&JsonNode::Real));
  }
  if (bounds.empty() || bounds.size() > 2) return range.Mismatch("two bounds");
  double low = bounds.front();
  double high = bounds.back();
  const bool one_value = low == high || (std::isnan(low) && std::isnan(high));
  if (!one_value) {
    if (!(low < high)) {
      return range.Locate(InvalidError("the bounds are out of order"));
    }
    if (std::isinf(low)) low = std::min(high, 0.0) - kOpenReach;
    if (std::isinf(high)) high = std::max(bounds.front(), 0.0) + kOpenReach;
  }
  if (IsFloat(type)) return std::pair(low, high);
  return std::pair(Saturate(std::min(std::ceil(low), std::floor(high)), type),
                   Saturate(std::floor(high), type));
}

// Uniform, and the same for one seed on every machine.
void Draw(double low, double high, std::mt19937& generator,
          const TensorView& view) {
  constexpr int64_t kBatch = 1024;
  const bool whole = !IsFloat(view.type);
  const double end = whole ? high + 1 : high;
  double values[kBatch];
  for (int64_t done = 0, count = view.size(); done < count; done += kBatch) {
    const int64_t size = std::min(kBatch, count - done);
    for (int64_t i = 0; i < size; ++i) {
      const double unit = DrawUnit(generator);
      const double value = low < high ? low * (1 - unit) + end * unit : low;
      values[i] = whole ? std::floor(value) : value;
    }
    ConvertElements(DataType::kFloat64, values, view.type, view.At(done), size);
  }
}

absl::StatusOr<Tensor> DrawTensor(const JsonNode& entry,
                                  std::mt19937& generator) {
  NNRT_ASSIGN_OR_RETURN(const DataType type, ReadType(entry["dtype"]));
  NNRT_ASSIGN_OR_RETURN(const Shape shape, ReadShape(entry["shape"]));
  NNRT_RETURN_IF_ERROR(entry.Locate(CheckSize({type, shape})));
  NNRT_ASSIGN_OR_RETURN(const auto range,
                        ReadRange(entry["range_values"], type));
  return MakeArray(type, shape, [&](const TensorView& view) {
    Draw(range.first, range.second, generator, view);
  });
}

absl::Status AppendValues(const JsonNode& entry,
                          std::vector<JsonNode>& values) {
  NNRT_ASSIGN_OR_RETURN(const std::string type, entry["type"].Text());
  if (type.starts_with("tensor")) {
    return UnsupportedError("a list of tensors is not supported");
  }
  if (!type.starts_with("attr") && !type.starts_with("scalar")) {
    return entry["type"].Mismatch("tensor, attr or scalar");
  }
  const JsonNode carried = entry["range_values"];
  for (const JsonNode& value : carried.Items().value_or(std::vector{carried})) {
    const std::string word = value.Text().value_or("");
    if (!value.is_null() && word != "None" && word != "null") {
      values.push_back(value);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<TorchArgument> ReadArgument(const JsonNode& source,
                                           std::mt19937& generator) {
  TorchArgument argument = {.name = source["name"].Text().value_or("")};
  if (source["type"].Text().value_or("") == "tensor") {
    NNRT_ASSIGN_OR_RETURN(argument.tensor, DrawTensor(source, generator));
    return argument;
  }
  for (const JsonNode& entry : source.Items().value_or(std::vector{source})) {
    argument.name = entry["name"].Text().value_or("");
    NNRT_RETURN_IF_ERROR(AppendValues(entry, argument.values));
  }
  return argument;
}

absl::StatusOr<Arrays> Repeat(const Tensor& element, const Shape& shape) {
  NNRT_ASSIGN_OR_RETURN(
      Tensor filled,
      MakeArray(element.type, shape, [&](const TensorView& view) {
        for (int64_t i = 0, count = view.size(); i < count; ++i) {
          std::memcpy(view.At(i), element.data.data(), SizeOf(view.type));
        }
      }));
  return Arrays{std::move(filled)};
}

Verdict RunCase(const JsonNode& source, Trial& trial) {
  NNRT_ASSIGN_OR_RETURN(const std::string function, source["name"].Text());
  NNRT_RETURN_IF_ERROR(CheckTorchFunction(function));
  int64_t seed = trial.options().inputs.random.seed;
  if (!source["default_seed"].is_null()) {
    NNRT_ASSIGN_OR_RETURN(seed, source["default_seed"].Integer());
  }
  std::mt19937 generator(seed);
  NNRT_ASSIGN_OR_RETURN(const std::vector<JsonNode> entries,
                        source["inputs"].Items());
  std::vector<TorchArgument> arguments;
  for (const JsonNode& entry : entries) {
    NNRT_ASSIGN_OR_RETURN(arguments.emplace_back(),
                          ReadArgument(entry, generator));
  }
  NNRT_ASSIGN_OR_RETURN(const TorchCall call,
                        TranslateTorchCall(function, arguments));
  NNRT_ASSIGN_OR_RETURN(const Graph graph, ImportModel(call.model));
  for (const Tensor& tensor : graph.tensors) {
    NNRT_RETURN_IF_ERROR(CheckSize(tensor.View()));
  }

  NNRT_ASSIGN_OR_RETURN(const Arrays found, trial.Run(graph, call.inputs));
  NNRT_ASSIGN_OR_RETURN(const Arrays expected,
                        call.fill ? Repeat(*call.fill, call.inputs[0].shape)
                                  : trial.RunOnReference(graph, call.inputs));
  return trial.Judge(
      found, expected,
      call.fill ? FixedTolerances(0, 0) : ReferenceTolerances(1e-4, call.sums));
}

}  // namespace

Case AtkCase(const std::string& path, const JsonNode& entry, size_t position) {
  return {path,
          absl::StrCat(entry["name"].Text().value_or("case"), " #",
                       entry["id"].Integer().value_or(position)),
          [entry](Trial& trial) { return RunCase(entry, trial); }};
}

}  // namespace nnrt::cli
