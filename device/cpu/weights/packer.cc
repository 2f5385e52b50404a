#include "device/cpu/weights/packer.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <new>

#include "ops/op_builder.h"

namespace nnrt::cpu {

namespace {

// Raise it with any change to a packed layout: caches of another are rebuilt.
constexpr int kLayoutVersion = 5;

void DropSubnormals(absl::Span<int32_t> floats) {
  constexpr int32_t kLeastNormal = 1 << 23;
  constexpr int32_t kLeastLarge = 65 * kLeastNormal;
  constexpr size_t kBlock = 256;
  const auto size = [](int32_t bits) { return bits & INT32_MAX; };
  if (std::ranges::none_of(
          floats, [&](int32_t bits) { return size(bits) >= kLeastLarge; })) {
    return;
  }
  const auto drop = [&](int32_t* at, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      at[i] = size(at[i]) < kLeastNormal ? 0 : at[i];
    }
  };
  // Blocks of a fixed size, which the compiler turns into vectors.
  for (; floats.size() >= kBlock; floats.remove_prefix(kBlock)) {
    drop(floats.data(), kBlock);
  }
  drop(floats.data(), floats.size());
}

}  // namespace

Packing WithoutSubnormals(Packing packing) {
  packing.pack = [count = packing.bytes / sizeof(float),
                  pack = std::move(packing.pack)](const void* from,
                                                  std::byte* to) {
    NNRT_RETURN_IF_ERROR(pack(from, to));
    DropSubnormals({reinterpret_cast<int32_t*>(to), count});
    return absl::OkStatus();
  };
  return packing;
}

void Packer::Add(const Graph& graph, const Node& node, Packing packing,
                 PackedWeights* result) {
  std::string key = absl::StrCat(
      packing.shared_as != nullptr ? packing.shared_as : BuilderOf(node).Key(),
      packing.variant, ToString(packing.details));
  std::vector<Buffer> originals;
  const auto take = [&](int input) {
    const Tensor& tensor = graph.tensors[node.inputs[input]];
    absl::StrAppend(&key, " ", input, tensor.View().ToString(),
                    reinterpret_cast<uintptr_t>(tensor.data.data()));
    originals.push_back(tensor.data);
  };
  take(1);
  std::ranges::for_each(packing.takes, take);
  const auto [entry, is_new] = positions_.try_emplace(key, jobs_.size());
  if (is_new) {
    absl::StrAppend(&layout_, " ", packing.variant, ":", packing.bytes);
    jobs_.push_back({std::move(packing), std::move(originals)});
  } else {
    absl::StrAppend(&layout_, " =", entry->second);
  }
  jobs_[entry->second].results.push_back(result);
}

// An exception must not leave a worker thread.
absl::Status Packer::Job::Pack(std::byte* packed) const try {
  NNRT_ASSIGN_OR_RETURN(const Buffer weights, originals[0].Load());
  return packing.pack(weights.data(), packed + offset);
} catch (const std::bad_alloc&) {
  return {absl::StatusCode::kResourceExhausted, ""};  // Text would allocate.
}

absl::Status Packer::RunJobs(const Target& target, std::byte* packed) {
  // Where packing enlarges the weights, memory peaks at the end. A network's
  // largest weights come last, and should be freed by then. A language model's
  // come first.
  size_t before = 0;
  for (const Job& job : jobs_) before += job.originals[0].size();
  const bool backwards = jobs_.back().offset > before;
  const size_t total = jobs_.back().offset + jobs_.back().packing.bytes;
  std::atomic<bool> has_failed = false;
  std::mutex mutex;
  absl::Status result;
  const auto run = [&](Job& job) {
    if (has_failed || job.originals.empty()) return;
    // Padding is zero, so that equal models give equal caches.
    const size_t end = job.offset + job.packing.bytes;
    std::memset(packed + end, 0, RoundUp(end, kAlignment) - end);
    const absl::Status status = job.Pack(packed);
    job.originals.clear();
    const std::lock_guard lock(mutex);
    result.Update(status);
    has_failed = !result.ok();
  };
  // One that is most of the model goes alone, or the rest would be held twice
  // just when it is.
  for (Job& job : jobs_) {
    if (job.packing.bytes > total / 2) run(job);
  }
  const StopToken never;
  Workers(target.threads, never)
      .ForEach(std::ssize(jobs_), [&](int64_t index, int /*thread*/) {
        run(jobs_[backwards && index > 0 ? jobs_.size() - index : index]);
      });
  return InContext("cannot pack the weights", result);
}

absl::StatusOr<Buffer> Packer::Run(const Target& target, const Buffer& cache) {
  if (jobs_.empty()) return Buffer();
  size_t bytes = kAlignment;
  for (Job& job : jobs_) {
    job.offset = bytes;
    bytes += RoundUp(job.packing.bytes, kAlignment);
  }
  // It stands first, and tells how the weights are laid out.
  const std::string layout =
      absl::StrCat(kLayoutVersion, " ", target.kernels->target, layout_);
  const uint64_t header[kAlignment / sizeof(uint64_t)] = {
      XXH64(layout.data(), layout.size(), 0)};
  Buffer packed = cache;
  if (cache.size() != bytes ||
      std::memcmp(cache.data(), header, sizeof header) != 0) {
    Block block;
    NNRT_RETURN_IF_ERROR(block.Reserve(bytes));
    NNRT_RETURN_IF_ERROR(RunJobs(target, block.data()));
    std::memcpy(block.data(), header, sizeof header);
    packed = Buffer(std::move(block), bytes);
  }
  for (const Job& job : jobs_) {
    for (PackedWeights* result : job.results) {
      *result = {packed.data() + job.offset, job.packing.variant};
    }
  }
  return packed;
}

}  // namespace nnrt::cpu
