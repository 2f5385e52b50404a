#include "device/cpu/priority.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace nnrt::cpu {

namespace {

constexpr std::chrono::microseconds kPause{250};
constexpr int kMostPauses = 20;

// By priority.
constinit std::atomic<int> runs[OH_NN_PRIORITY_HIGH + 1];

// Other threads' runs do not go on in a forked child.
[[maybe_unused]] const int kForgetAtFork = pthread_atfork(nullptr, nullptr, [] {
  for (std::atomic<int>& count : runs) count = 0;
});

}  // namespace

PriorityScope::PriorityScope(OH_NN_Priority priority) : priority_(priority) {
  if (priority_ != OH_NN_PRIORITY_NONE) ++runs[priority_];
}

PriorityScope::~PriorityScope() {
  if (priority_ != OH_NN_PRIORITY_NONE) --runs[priority_];
}

bool PriorityScope::IsOutranked() const {
  if (priority_ == OH_NN_PRIORITY_NONE) return false;
  for (int higher = priority_ + 1; higher <= OH_NN_PRIORITY_HIGH; ++higher) {
    if (runs[higher].load(std::memory_order_relaxed) > 0) return true;
  }
  return false;
}

void PriorityScope::GiveWay() const {
  for (int i = 0; i < kMostPauses && IsOutranked(); ++i) {
    std::this_thread::sleep_for(kPause);
  }
}

}  // namespace nnrt::cpu
