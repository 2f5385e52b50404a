#include "device/reference/parallel_for.h"

#include <algorithm>
#include <mutex>
#include <new>
#include <utility>

#include "device/reference/pace.h"

namespace nnrt::reference {

namespace {

// Tens of microseconds, as waking a thread takes.
constexpr double kLeastStepsPerPart = 1 << 13;

int64_t ItemsIn(double total, double steps) {
  return static_cast<int64_t>(total / std::max(steps, 1.0)) + 1;
}

}  // namespace

ParallelFor::ParallelFor(const KernelContext& op, int64_t count, double steps)
    : op_(op),
      count_(count),
      batch_(ItemsIn(Pace::kStepsPerCheck, steps)),
      parts_(std::clamp<int64_t>(count / ItemsIn(kLeastStepsPerPart, steps), 1,
                                 op.environment().threads())) {}

// An exception must not leave a worker thread.
absl::Status ParallelFor::RunPart(
    int64_t part, absl::FunctionRef<absl::Status(Items)> body) const try {
  const int64_t end = count_ * (part + 1) / parts_;
  for (int64_t begin = count_ * part / parts_; begin < end; begin += batch_) {
    NNRT_RETURN_IF_ERROR(body({begin, std::min(begin + batch_, end), part}));
    if (count_ > batch_) NNRT_RETURN_IF_ERROR(op_.CheckStop());
  }
  return absl::OkStatus();
} catch (const std::bad_alloc&) {
  return {absl::StatusCode::kResourceExhausted, ""};  // Text would allocate.
}

absl::Status ParallelFor::Run(
    absl::FunctionRef<absl::Status(Items)> body) const {
  if (parts_ == 1) return RunPart(0, body);
  std::mutex mutex;
  absl::Status result;
  int64_t failed = parts_;
  op_.environment().ForEach(parts_, [&](int64_t part) {
    absl::Status status = RunPart(part, body);
    const std::lock_guard lock(mutex);
    if (status.ok() || part > failed) return;
    failed = part;
    result = std::move(status);
  });
  return result.ok() ? op_.CheckStop() : result;
}

}  // namespace nnrt::reference
