#include "device/cpu/workers.h"

#include <algorithm>

#include "device/cpu/kernels/float/kernels.h"
#include "device/cpu/worker_pool.h"
#include "graph/buffer.h"

namespace nnrt::cpu {

namespace {

// About 2 microseconds: less is not worth handing to another thread.
double LeastPartCost() {
  static const double cost = BestKernels().lanes == kMaxLanes ? 2e5 : 1e5;
  return cost;
}
// About 10 milliseconds: how late a run notices that it was stopped.
constexpr double kMostPartCost = 5e8;

}  // namespace

Workers::~Workers() {
  if (team_ != nullptr) WorkerPool::Get().Return(*team_);
}

void Workers::ForEach(int64_t items, Team::Body body) {
  if (items <= 1 || settings_.count == 1) {
    for (int64_t item = 0; item < items && !stop_.stopped(); ++item) {
      body(item, 0);
    }
    return;
  }
  WorkerPool& pool = WorkerPool::Get();
  if (team_ == nullptr) team_ = &pool.Lend(settings_.count, priority_);
  team_->Open(items, body, stop_, settings_.spin);
  pool.Recruit(*team_);
  team_->Finish();
}

int64_t Workers::PartsFor(double cost, int64_t per_thread) const {
  const int64_t threads = settings_.count;
  const auto worthwhile =
      static_cast<int64_t>(std::min(cost / LeastPartCost(), 1e9));
  const auto needed =
      static_cast<int64_t>(std::min(cost / kMostPartCost, 1e9)) + 1;
  const int64_t parts = std::max(
      needed, std::min(worthwhile, threads == 1 ? 1 : threads * per_thread));
  return parts > threads ? RoundUp(parts, threads) : parts;
}

void Workers::ForRanges(int64_t count, int64_t item_cost,
                        absl::FunctionRef<void(Range, int)> body) {
  const int64_t parts = std::min(
      count,
      PartsFor(static_cast<double>(count) * static_cast<double>(item_cost)));
  ForEach(parts, [&](int64_t part, int thread) {
    body(Part(count, parts, part), thread);
  });
}

}  // namespace nnrt::cpu
