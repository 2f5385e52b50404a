#ifndef NNRT_DEVICE_HAL_STOP_TOKEN_H_
#define NNRT_DEVICE_HAL_STOP_TOKEN_H_

#include <atomic>
#include <chrono>
#include <optional>

#include "absl/status/status.h"

namespace nnrt {

// Tells a run to give up. Devices poll it between pieces of work.
class StopToken {
 public:
  using Clock = std::chrono::steady_clock;

  StopToken() = default;
  explicit StopToken(std::optional<Clock::time_point> deadline)
      : deadline_(deadline) {}
  // Cancelled while `poll(context)` is true. Any thread may call that.
  StopToken(bool (*poll)(void* context), void* context)
      : poll_(poll), context_(context) {}

  // May be called from any thread.
  void Cancel() { cancelled_.store(true, std::memory_order_relaxed); }

  bool stopped() const { return cancelled() || expired(); }

  // kDeadlineExceeded or kCancelled once stopped.
  absl::Status Check() const {
    if (expired()) return absl::DeadlineExceededError("the run timed out");
    if (cancelled()) return absl::CancelledError("the run was cancelled");
    return absl::OkStatus();
  }

 private:
  bool cancelled() const {
    return cancelled_.load(std::memory_order_relaxed) ||
           (poll_ != nullptr && poll_(context_));
  }
  bool expired() const { return deadline_ && Clock::now() >= *deadline_; }

  std::optional<Clock::time_point> deadline_;
  std::atomic<bool> cancelled_ = false;
  bool (*poll_)(void* context) = nullptr;
  void* context_ = nullptr;
};

}  // namespace nnrt

#endif  // NNRT_DEVICE_HAL_STOP_TOKEN_H_
