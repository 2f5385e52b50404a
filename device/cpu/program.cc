#include "device/cpu/program.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>
#include <mutex>
#include <new>
#include <string>
#include <unordered_map>

#include "device/cpu/dequantize.h"
#include "device/cpu/operators/lowering.h"

namespace nnrt::cpu {

namespace {

// Raise it with any change to a packed layout: caches of another are rebuilt.
constexpr int kLayoutVersion = 2;

struct Job {
  Packing packing;
  Buffer weights;
  std::vector<PackedWeights*> results;
  size_t offset = 0;
};

class JobList {
 public:
  void Add(const Node& node, const Tensor& weights, Packing packing,
           PackedWeights* result) {
    const auto [entry, is_new] = positions_.try_emplace(
        absl::StrCat(BuilderOf(node).Key(), weights.View().ToString(),
                     reinterpret_cast<uintptr_t>(weights.data.data()), " ",
                     packing.variant, ToString(packing.details)),
        jobs_.size());
    if (is_new) {
      absl::StrAppend(&layout_, " ", packing.variant, ":", packing.bytes);
      jobs_.push_back({std::move(packing), weights.data});
    } else {
      absl::StrAppend(&layout_, " =", entry->second);
    }
    jobs_[entry->second].results.push_back(result);
  }

  std::vector<Job>& jobs() { return jobs_; }

  // Stands first in the packed weights, and tells how they are laid out.
  uint64_t Fingerprint(const Target& target) const {
    const std::string text =
        absl::StrCat(kLayoutVersion, " ", target.kernels->target, layout_);
    return XXH64(text.data(), text.size(), 0);
  }

 private:
  std::vector<Job> jobs_;
  std::unordered_map<std::string, size_t> positions_;
  std::string layout_;
};

std::optional<Packing> PackingOf(const Target& target, const Graph& graph,
                                 const Node& node) {
  const Lowering* lowering = FindLowering(graph, node);
  if (lowering == nullptr || lowering->packing == nullptr ||
      !graph.tensors[node.inputs[1]].is_constant()) {
    return std::nullopt;
  }
  std::vector<TensorView> operands;
  for (const TensorIds* ids : {&node.inputs, &node.outputs}) {
    for (const TensorId id : *ids) {
      operands.push_back(id == kNoTensor ? TensorView()
                                         : graph.tensors[id].View());
    }
  }
  const auto all = absl::MakeSpan(operands);
  return lowering->packing(target, {graph, node, all.first(node.inputs.size()),
                                    all.subspan(node.inputs.size())});
}

// Fills in `routine`, and moves the weights that only packing reads to `jobs`.
void Survey(const Target& target, Graph& graph, Routine& routine,
            JobList& jobs) {
  routine.graph = &graph;
  routine.weights.resize(graph.nodes.size());
  routine.subroutines.resize(graph.nodes.size());
  routine.last_reader.assign(graph.tensors.size(), Routine::kNone);
  routine.output.assign(graph.tensors.size(), Routine::kNone);
  std::vector<bool> read_as_is(graph.tensors.size());
  for (auto i = static_cast<int32_t>(graph.outputs.size()); i-- > 0;) {
    routine.output[graph.outputs[i]] = i;
    read_as_is[graph.outputs[i]] = true;
  }
  for (int32_t position = 0; position < std::ssize(graph.nodes); ++position) {
    Node& node = graph.nodes[position];
    std::optional<Packing> packing = PackingOf(target, graph, node);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] == kNoTensor) continue;
      routine.last_reader[node.inputs[i]] = position;
      if (i != 1 || !packing) read_as_is[node.inputs[i]] = true;
    }
    if (packing) {
      jobs.Add(node, graph.tensors[node.inputs[1]], *std::move(packing),
               &routine.weights[position]);
    }
    routine.subroutines[position].resize(node.subgraphs.size());
    for (size_t i = 0; i < node.subgraphs.size(); ++i) {
      Survey(target, node.subgraphs[i], routine.subroutines[position][i], jobs);
    }
  }
  for (size_t id = 0; id < graph.tensors.size(); ++id) {
    if (!read_as_is[id]) graph.tensors[id].data = {};
  }
}

// An exception must not leave a worker thread.
absl::Status Pack(const Job& job, std::byte* packed) try {
  return job.packing.pack(job.weights.data(), packed + job.offset);
} catch (const std::bad_alloc&) {
  return {absl::StatusCode::kResourceExhausted, ""};  // Text would allocate.
}

absl::Status RunJobs(const Target& target, std::vector<Job>& jobs,
                     std::byte* packed) {
  std::mutex mutex;
  absl::Status result;
  const StopToken never;
  Workers(target.threads, never)
      .ForEach(std::ssize(jobs), [&](int64_t index, int /*thread*/) {
        Job& job = jobs[index];
        // Padding is zero, so that equal models give equal caches.
        const size_t end = job.offset + job.packing.bytes;
        std::memset(packed + end, 0, RoundUp(end, kAlignment) - end);
        const absl::Status status = Pack(job, packed);
        job.weights = {};
        const std::lock_guard lock(mutex);
        result.Update(status);
      });
  return InContext("cannot pack the weights", result);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Program>> Program::Compile(Graph graph,
                                                          const Target& target,
                                                          const Buffer& cache) {
  auto program = std::make_unique<Program>();
  program->target_ = target;
  program->graph_ = std::move(graph);
  NNRT_RETURN_IF_ERROR(DequantizeWeights(program->graph_));
  JobList list;
  Survey(target, program->graph_, program->main_, list);
  std::vector<Job>& jobs = list.jobs();
  if (jobs.empty()) return program;

  size_t bytes = kAlignment;
  for (Job& job : jobs) {
    job.offset = bytes;
    bytes += RoundUp(job.packing.bytes, kAlignment);
  }
  const uint64_t header[kAlignment / sizeof(uint64_t)] = {
      list.Fingerprint(target)};
  if (cache.size() == bytes &&
      std::memcmp(cache.data(), header, sizeof header) == 0) {
    program->packed_weights_ = cache;
  } else {
    Block block;
    NNRT_RETURN_IF_ERROR(block.Reserve(bytes));
    std::memcpy(block.data(), header, sizeof header);
    NNRT_RETURN_IF_ERROR(RunJobs(target, jobs, block.data()));
    program->packed_weights_ = Buffer(std::move(block), bytes);
  }
  for (const Job& job : jobs) {
    for (PackedWeights* result : job.results) {
      *result = {program->packed_weights_.data() + job.offset,
                 job.packing.variant};
    }
  }
  return program;
}

}  // namespace nnrt::cpu
