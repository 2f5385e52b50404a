#include "graph/budget.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace nnrt {

namespace {

struct Terms {
  const char* noun;
  double fixed;
  double per_model_byte;
};

// Weights of 8 bits are widened to 32, and then shifted, scaled and transposed:
// hence 16 bytes for each of the model's.
constexpr Terms kTerms[Budget::kItemCount] = {
    {"bytes of folded constants", 1 << 25, 16},
    {"steps of folding", 1 << 27, 32},
    {"nodes", kMaxNodes, 0.125},
    {"bytes of names, attributes and default operands", 1 << 28, 16},
    {"tensors in subgraphs, counted each time they are inferred", 1 << 23, 1}};

// About what a file takes for a node or a tensor.
constexpr size_t kBytesPerEntry = 32;

thread_local Budget* binding = nullptr;

std::vector<const Graph*> WithSubgraphs(const Graph& graph) {
  std::vector<const Graph*> graphs = {&graph};
  for (size_t i = 0; i < graphs.size(); ++i) {
    for (const Node& node : graphs[i]->nodes) {
      for (const Graph& subgraph : node.subgraphs) graphs.push_back(&subgraph);
    }
  }
  return graphs;
}

// Bytes that several constants share count once.
size_t StoredSize(const Graph& graph) {
  size_t size = 0;
  std::vector<std::pair<uintptr_t, size_t>> constants;
  for (const Graph* part : WithSubgraphs(graph)) {
    size += (part->nodes.size() + part->tensors.size()) * kBytesPerEntry;
    for (const Tensor& tensor : part->tensors) {
      if (!tensor.is_constant()) continue;
      constants.emplace_back(reinterpret_cast<uintptr_t>(tensor.data.data()),
                             tensor.data.size());
    }
  }
  std::sort(constants.begin(), constants.end());
  uintptr_t counted_to = 0;
  for (const auto& [start, bytes] : constants) {
    const uintptr_t from = std::max(start, counted_to);
    counted_to = std::max(from, start + bytes);
    size += counted_to - from;
  }
  return size;
}

}  // namespace

absl::Status CheckCount(const char* noun, size_t count, size_t limit) {
  if (count <= limit) return absl::OkStatus();
  return InvalidError("the model is over the limit of ", limit, " ", noun);
}

absl::Status CheckCounts(const Graph& graph) {
  size_t nodes = 0;
  size_t tensors = 0;
  for (const Graph* part : WithSubgraphs(graph)) {
    nodes += part->nodes.size();
    tensors += part->tensors.size();
  }
  NNRT_RETURN_IF_ERROR(CheckCount("nodes", nodes, kMaxNodes));
  return CheckCount("tensors", tensors, kMaxTensors);
}

Budget::Budget(size_t file_bytes)
    : model_bytes_(static_cast<double>(file_bytes)) {
  if (binding == nullptr) binding = this;
}

Budget::Budget(const Graph& graph)
    : Budget(binding == nullptr ? StoredSize(graph) : 0) {}

Budget::~Budget() {
  if (binding == this) binding = nullptr;
}

void Budget::Extend(size_t file_bytes) {
  if (binding == nullptr) return;
  binding->model_bytes_ += static_cast<double>(file_bytes);
}

double Budget::Allowance(Item item) const {
  return kTerms[item].fixed + kTerms[item].per_model_byte * model_bytes_;
}

bool Budget::TrySpend(Item item, double amount) {
  if (binding == nullptr) return true;
  if (binding->spent_[item] + amount > binding->Allowance(item)) return false;
  binding->spent_[item] += amount;
  return true;
}

absl::Status Budget::Spend(Item item, double amount) {
  if (TrySpend(item, amount)) return absl::OkStatus();
  return UnsupportedError("the model expands past the limit for its size, ",
                          static_cast<int64_t>(binding->Allowance(item)), " ",
                          kTerms[item].noun);
}

}  // namespace nnrt
