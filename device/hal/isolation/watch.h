#ifndef NNRT_DEVICE_HAL_ISOLATION_WATCH_H_
#define NNRT_DEVICE_HAL_ISOLATION_WATCH_H_

#include <chrono>
#include <optional>

#include "absl/status/status.h"
#include "device/hal/stop_token.h"

namespace nnrt::driver {

// Decides when a call to a host has waited long enough.
class Watch {
 public:
  using Clock = StopToken::Clock;
  using Duration = std::chrono::milliseconds;

  struct Limits {
    // For a host that gives no sign of life.
    Duration silent;
    // For one that computes, but does not ask whether to stop. That may be a
    // long step or an endless loop.
    Duration computing = silent;
  };

  Watch(Limits limits, Clock::time_point now)
      : limits_(limits), heard_(now), computed_(now), sampled_(now) {}

  // The driver has asked whether to stop, so it is at work and can be stopped.
  void Hear(Clock::time_point now) { heard_ = computed_ = now; }

  // Whether it is time to Sample the host's time on the CPU.
  bool WantsSample(Clock::time_point now) const {
    return limits_.computing > limits_.silent &&
           now - sampled_ >= limits_.silent / 8;
  }
  void Sample(Clock::time_point now, std::chrono::nanoseconds cpu_time);

  absl::Status Check(Clock::time_point now) const;

 private:
  Limits limits_;
  Clock::time_point heard_;
  Clock::time_point computed_;
  Clock::time_point sampled_;
  std::optional<std::chrono::nanoseconds> cpu_time_;
};

}  // namespace nnrt::driver

#endif  // NNRT_DEVICE_HAL_ISOLATION_WATCH_H_
