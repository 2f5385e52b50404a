#include "tools/nnrt/inputs/extents.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "device/reference/evaluate.h"
#include "frameworks/runtime/input_shapes.h"
#include "ops/inference.h"

namespace nnrt::cli {

namespace {

constexpr int64_t kUsualLength = 32;
constexpr int64_t kUsualSide = 224;
// One second of speech.
constexpr int64_t kUsualSamples = 16000;
constexpr int64_t kLongestTried = 4096;
constexpr int64_t kMostElementsTried = 1 << 24;
constexpr auto kLongestSearch = std::chrono::seconds(20);

bool IsCache(const Tensor& input) {
  return IsFloat(input.type) && NameHas(input.name, {"past", "cache"});
}

bool IsChannels(int64_t extent) {
  return extent == 1 || extent == 3 || extent == 4;
}

bool IsImage(const Tensor& input) {
  return input.shape.rank() == 4 && !IsCache(input) &&
         (IsFloat(input.type) || input.type == DataType::kUint8) &&
         (IsChannels(input.shape[1]) || IsChannels(input.shape[3]));
}

int64_t Suggested(const Tensor& input, int axis, const std::string& name,
                  bool has_cache, std::optional<int64_t> given) {
  if (axis == 0 || NameHas(name, {"batch"})) return 1;
  // A recurrent state is [layers, batch, units].
  if (axis == 1 && input.shape[0] > 1 && NameHas(input.name, {"state"})) {
    return 1;
  }
  if (NameHas(name, {"channel"})) return 3;
  if (given) return *given;
  if (IsImage(input) || NameHas(name, {"height", "width"})) return kUsualSide;
  if (IsFloat(input.type) &&
      NameHas(input.name, {"input_values", "wav", "audio", "samples"}) &&
      input.shape.rank() == 2) {
    return kUsualSamples;
  }
  // A decoder with a cache takes one token at a time.
  return has_cache && NameHas(input.name, {"ids", "position"}) ? 1
                                                               : kUsualLength;
}

// How far a run got, by the node that its error names.
int64_t Progress(const absl::Status& failure) {
  constexpr absl::string_view kMark = "(node ";
  const absl::string_view text = failure.message();
  const size_t at = text.find(kMark);
  if (at == absl::string_view::npos) return -1;
  const absl::string_view rest = text.substr(at + kMark.size());
  int64_t node = -1;
  return absl::SimpleAtoi(rest.substr(0, rest.find_first_of(" )")), &node)
             ? node
             : -1;
}

bool InfersWith(Graph graph, TensorId input, int axis, int64_t extent) {
  graph.tensors[input].shape[axis] = extent;
  return InferGraph(graph, reference::EvaluateConstant).ok();
}

}  // namespace

bool NameHas(const std::string& name,
             std::initializer_list<const char*> words) {
  const std::string lower = absl::AsciiStrToLower(name);
  return std::ranges::any_of(
      words, [&](const char* word) { return absl::StrContains(lower, word); });
}

absl::StatusOr<Extents> Extents::Guess(const Graph& graph,
                                       const RandomOptions& options) {
  std::vector<Tensor> inputs;
  inputs.reserve(graph.inputs.size());
  for (const TensorId id : graph.inputs) inputs.push_back(graph.tensors[id]);
  return Guess(std::move(inputs), graph.metadata.get(), options);
}

absl::StatusOr<Extents> Extents::Guess(std::vector<Tensor> inputs,
                                       const Metadata* metadata,
                                       const RandomOptions& options) {
  Graph sized;
  for (Tensor& input : inputs) {
    sized.inputs.push_back(sized.AddTensor(std::move(input)));
  }
  NNRT_RETURN_IF_ERROR(
      PinInputShapes(absl::StrJoin(options.sizes, ","), sized));
  Extents extents;
  extents.inputs_ = std::move(sized.tensors);
  const bool has_cache = std::ranges::any_of(extents.inputs_, IsCache);
  // What the options pin holds for the other axes of that name too.
  for (const bool pinned : {true, false}) {
    extents.names_.clear();
    for (const Tensor& input : extents.inputs_) {
      if (!input.shape.has_rank()) {
        return InvalidError("the model gives no shape for input ",
                            Quoted(input.name), "; set one with --shape");
      }
      const Metadata::Axes none;
      const Metadata::Axes& axes =
          metadata != nullptr ? metadata->inputs[extents.names_.size()] : none;
      std::vector<std::string>& names =
          extents.names_.emplace_back(input.shape.rank());
      for (int axis = 0; axis < input.shape.rank(); ++axis) {
        std::string name = axis < std::ssize(axes) ? axes[axis].name : "";
        const bool is_dynamic = input.shape[axis] == kDynamic;
        if (pinned ? is_dynamic || name.empty() : !is_dynamic) continue;
        const int64_t extent = pinned ? input.shape[axis]
                                      : Suggested(input, axis, name, has_cache,
                                                  options.dynamic_size);
        if (name.empty() || name == "?") {
          name = axis == 0
                     ? "batch"
                     : absl::StrCat(
                           IsCache(input) ? input.shape.ToString() : input.name,
                           "#", axis);
        }
        names[axis] = name;
        if (std::ranges::count(extents.symbols_, name, &Symbol::name) == 0) {
          Symbol& symbol = extents.symbols_.emplace_back(Symbol{name, extent});
          if (!pinned && absl::StrContains(name, "+")) {
            symbol.terms = absl::StrSplit(name, '+');
          }
        }
      }
    }
  }
  for (Symbol& symbol : extents.symbols_) {
    for (std::string& term : symbol.terms) absl::StripAsciiWhitespace(&term);
    if (std::ranges::any_of(symbol.terms, [&](const std::string& term) {
          return extents.ExtentOf(term) < 0;
        })) {
      symbol.terms.clear();
    }
  }
  return extents;
}

int64_t Extents::ExtentOf(const std::string& name) const {
  const auto symbol = std::ranges::find(symbols_, name, &Symbol::name);
  if (symbol == symbols_.end()) {
    int32_t number = 0;
    return absl::SimpleAtoi(name, &number) ? number : kDynamic;
  }
  int64_t sum = symbol->terms.empty() ? symbol->extent : 0;
  for (const std::string& term : symbol->terms) sum += ExtentOf(term);
  return sum;
}

std::vector<Tensor> Extents::Inputs() const {
  std::vector<Tensor> inputs = inputs_;
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (int axis = 0; axis < inputs[i].shape.rank(); ++axis) {
      if (!names_[i][axis].empty()) {
        inputs[i].shape[axis] = ExtentOf(names_[i][axis]);
      }
    }
  }
  return inputs;
}

std::vector<std::pair<size_t, int64_t>> Extents::Changes(
    const std::set<int64_t>& known) const {
  std::set<int64_t> extents(known.upper_bound(0),
                            known.upper_bound(kLongestTried));
  extents.insert({1, kUsualSamples});
  for (int64_t extent = kUsualLength; extent <= kLongestTried; extent *= 2) {
    extents.insert(extent);
  }
  // A mask's length is the sum of two others, and a cache's may be another's.
  std::set<int64_t> present = {1};
  for (const Tensor& input : Inputs()) {
    present.insert(input.shape.dims().begin(), input.shape.dims().end());
  }
  for (const int64_t a : present) {
    for (const int64_t b : present) extents.insert({a, a + b});
  }
  std::vector<std::pair<size_t, int64_t>> changes;
  for (size_t i = 0; i < symbols_.size(); ++i) {
    for (const int64_t extent : extents) {
      if (extent > 0 && extent != symbols_[i].extent) {
        changes.emplace_back(i, extent);
      }
    }
  }
  std::ranges::stable_sort(changes, {}, [&](const auto& change) {
    const auto guess = static_cast<double>(
        std::max<int64_t>(symbols_[change.first].extent, 1));
    return std::abs(std::log(static_cast<double>(change.second) / guess));
  });
  return changes;
}

absl::Status Extents::Settle(
    const std::set<int64_t>& known,
    absl::FunctionRef<absl::Status(const std::vector<Tensor>&)> attempt) {
  if (std::ranges::all_of(inputs_, [](const Tensor& input) {
        return input.shape.IsStatic();
      })) {
    return absl::OkStatus();
  }
  const absl::Status first = attempt(Inputs());
  if (!absl::IsInvalidArgument(first)) return absl::OkStatus();
  absl::Status failure = WithAdvice(first);
  const auto deadline = std::chrono::steady_clock::now() + kLongestSearch;
  for (int64_t reached = Progress(first), before = -2; reached > before;) {
    before = reached;
    std::vector<Symbol> best = symbols_;
    for (const auto& [index, extent] : Changes(known)) {
      if (std::chrono::steady_clock::now() > deadline) return failure;
      const int64_t guess = std::exchange(symbols_[index].extent, extent);
      const std::vector<Tensor> inputs = Inputs();
      const bool is_small =
          std::ranges::all_of(inputs, [](const Tensor& input) {
            return input.shape.NumElements() <= kMostElementsTried;
          });
      absl::Status status = is_small ? attempt(inputs) : first;
      if (status.ok()) return status;
      if (Progress(status) > reached) {
        reached = Progress(status);
        best = symbols_;
      }
      symbols_[index].extent = guess;
    }
    symbols_ = best;
  }
  return failure;
}

absl::Status Extents::WithAdvice(const absl::Status& failure) const {
  constexpr size_t kMostListed = 4;
  std::vector<std::string> options;
  const std::vector<Tensor> inputs = Inputs();
  for (size_t i = 0; i < inputs.size() && options.size() < kMostListed; ++i) {
    if (inputs_[i].shape.IsStatic()) continue;
    options.push_back(absl::StrCat(
        "--shape ",
        Quoted(absl::StrCat(inputs[i].name, ":",
                            absl::StrJoin(inputs[i].shape.dims(), "x")))));
  }
  return InvalidError(
      failure.message(),
      ". No shapes that were tried suit the model; give its own in place of ",
      absl::StrJoin(options, " "));
}

std::set<int64_t> KnownExtents(const Graph& graph) {
  std::set<int64_t> extents;
  for (const Tensor& tensor : graph.tensors) {
    extents.insert(tensor.shape.dims().begin(), tensor.shape.dims().end());
  }
  for (const Node& node : graph.nodes) {
    for (const Graph& subgraph : node.subgraphs) {
      extents.merge(KnownExtents(subgraph));
    }
  }
  return extents;
}

void PinChannels(Graph& graph) {
  for (const TensorId id : graph.inputs) {
    for (const int axis : {1, 3}) {
      const Tensor& input = graph.tensors[id];
      if (input.shape.rank() != 4 || input.shape[axis] != kDynamic ||
          IsCache(input) || IsImage(input) ||
          InfersWith(graph, id, axis, kUsualSide)) {
        continue;
      }
      Dims suited;
      for (const int64_t channels : {1, 3, 4}) {
        if (InfersWith(graph, id, axis, channels)) suited.push_back(channels);
      }
      // One channel may broadcast where three are meant.
      if (suited.size() == 1 || suited == Dims{1, 3}) {
        graph.tensors[id].shape[axis] = suited.back();
      }
    }
  }
}

}  // namespace nnrt::cli
