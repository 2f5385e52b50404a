#include "frameworks/import/onnx/nchwc.h"

#include <cpuinfo.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_set>
#include <vector>

#include "frameworks/import/onnx/converter.h"
#include "interfaces/proto/onnx_model.pb.h"

namespace nnrt::onnx {

namespace {

constexpr int64_t kSmall = 8;
constexpr int64_t kLarge = 16;

bool IsBlocked(const wire::Node& node) {
  return node.domain() == "com.microsoft.nchwc";
}

// How much more the filters differ in size, if read with this block, than
// chance would make them: in standard deviations. Zeros are mostly padding.
double Unevenness(const TensorView& weights, int64_t block) {
  const int64_t filters = weights.shape[0];
  const int64_t depth = weights.size() / filters;
  std::vector<double> sums(filters);
  std::vector<double> counts(filters);
  double squares = 0;
  for (int64_t i = 0, size = weights.size(); i < size; ++i) {
    const double weight = std::abs(weights.As<float>()[i]);
    const int64_t filter = i / (depth * block) * block + i % block;
    sums[filter] += weight;
    counts[filter] += weight != 0 ? 1 : 0;
    squares += weight * weight;
  }
  const auto count = std::reduce(counts.begin(), counts.end());
  const double total = std::reduce(sums.begin(), sums.end());
  const double chance = total * total / count;
  double between = -chance;
  double freedom = -1;
  for (int64_t i = 0; i < filters; ++i) {
    if (counts[i] == 0) continue;
    between += sums[i] * sums[i] / counts[i];
    ++freedom;
  }
  const double score = (between / (squares - chance) * (count - 1) - freedom) /
                       std::sqrt(2 * freedom);
  return std::isfinite(score) ? score : 0;
}

// The file does not say. Its channel counts may rule out 16. Trained filters
// differ in size, and the wrong block evens that out by mixing them. Without
// either sign it is taken for this machine's, as ONNX Runtime always does.
int64_t FindBlock(const wire::Graph& graph,
                  absl::FunctionRef<TensorView(const std::string&)> find) {
  double lead_of_large = 0;
  double layers = 0;
  for (const wire::Node& node : graph.node()) {
    if (!IsBlocked(node) || node.input_size() < 2) continue;
    const TensorView weights = find(node.input(1));
    if (weights.data == nullptr || weights.type != DataType::kFloat32 ||
        weights.shape.rank() != 4 || weights.size() == 0) {
      continue;
    }
    const int64_t channels = weights.shape[1];
    if (weights.shape[0] % kLarge != 0 ||
        (channels > kLarge && channels % kLarge != 0)) {
      return kSmall;
    }
    if (channels > kSmall && channels < kLarge) return kLarge;
    lead_of_large += Unevenness(weights, kLarge) - Unevenness(weights, kSmall);
    ++layers;
  }
  constexpr double kDeviations = 8;
  if (std::abs(lead_of_large) > kDeviations * std::sqrt(layers)) {
    return lead_of_large > 0 ? kLarge : kSmall;
  }
  return cpuinfo_initialize() && cpuinfo_has_x86_sse2() &&
                 !cpuinfo_has_x86_avx512f()
             ? kSmall
             : kLarge;
}

// Whether the node means the same in either layout. ONNX Runtime joins blocked
// tensors only along their channels.
bool IgnoresLayout(const wire::Node& node) {
  constexpr const char* kNames[] = {
      "Add",       "Concat", "FastGelu",  "Gelu",      "HardSigmoid",
      "HardSwish", "Mul",    "QuickGelu", "Relu",      "Sigmoid",
      "Sum",       "Tanh",   "Identity",  "LeakyRelu", "Clip"};
  return std::ranges::count(kNames, node.op_type()) > 0;
}

}  // namespace

absl::Status UnblockChannels(
    wire::Graph& graph,
    absl::FunctionRef<TensorView(const std::string&)> find) {
  if (std::ranges::none_of(graph.node(), IsBlocked)) return absl::OkStatus();
  const int64_t block = FindBlock(graph, find);
  std::unordered_set<std::string> blocked;
  for (wire::Node& node : *graph.mutable_node()) {
    if (IsBlocked(node)) {
      if (node.op_type() == "ReorderOutput") continue;
      // A subgraph may be read more than once.
      if ((node.op_type() == "Conv" || node.op_type() == "ReorderInput") &&
          (node.attribute().empty() ||
           node.attribute().rbegin()->name() != "block")) {
        constexpr int kInteger = 2;
        wire::Attribute& attribute = *node.add_attribute();
        attribute.set_name("block");
        attribute.set_type(kInteger);
        attribute.set_i(block);
      }
    } else if (std::ranges::none_of(node.input(), [&](const std::string& name) {
                 return blocked.contains(name);
               })) {
      continue;
    } else if (node.op_type() == "Reshape" && node.input_size() == 2) {
      node.set_op_type("Identity");
      node.mutable_input()->RemoveLast();
      node.clear_attribute();
    } else if (!IgnoresLayout(node)) {
      return UnsupportedError("ONNX ", Printable(node.op_type()), " ",
                              Quoted(node.name()),
                              " on channels in blocks is not supported; use "
                              "the model that ONNX Runtime optimised");
    }
    blocked.insert(node.output().begin(), node.output().end());
  }
  return absl::OkStatus();
}

}  // namespace nnrt::onnx
