#include "device/hal/isolation/watch.h"

#include "absl/strings/str_cat.h"

namespace nnrt::driver {

void Watch::Sample(Clock::time_point now, std::chrono::nanoseconds cpu_time) {
  // A thread that only wakes to wait again takes less than this share.
  constexpr int kIdleShare = 50;
  if (cpu_time_ && cpu_time - *cpu_time_ > (now - sampled_) / kIdleShare) {
    computed_ = now;
  }
  cpu_time_ = cpu_time;
  sampled_ = now;
}

absl::Status Watch::Check(Clock::time_point now) const {
  const bool is_silent = now - computed_ >= limits_.silent;
  if (!is_silent && now - heard_ < limits_.computing) return absl::OkStatus();
  return absl::DeadlineExceededError(absl::StrCat(
      "it gave no answer within ",
      (is_silent ? limits_.silent : limits_.computing).count(), " ms"));
}

}  // namespace nnrt::driver
