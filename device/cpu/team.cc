#include "device/cpu/team.h"

#include <thread>

namespace nnrt::cpu {

namespace {

constexpr uint64_t kOpen = uint64_t{1} << 15;
constexpr uint64_t kJoined = kOpen - 1;
constexpr uint64_t kNextLoop = kOpen << 1;

// Spins briefly, then offers the core to any thread that shares it.
class Backoff {
 public:
  // True once it has begun to yield.
  bool Pause() {
    constexpr int kPausesBeforeYield = 256;
    if (pauses_ == kPausesBeforeYield) {
      std::this_thread::yield();
      return true;
    }
    ++pauses_;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("isb");
#endif
    return false;
  }

 private:
  int pauses_ = 0;
};

}  // namespace

void Team::Open(int64_t items, const Body& body, const StopToken& stop,
                std::chrono::microseconds spin) {
  body_ = &body;
  stop_ = &stop;
  spin_.store(spin, std::memory_order_relaxed);
  for (int thread = 0; thread < size(); ++thread) {
    const Range range = Part(items, size(), thread);
    shares_[thread].next.store(range.begin, std::memory_order_relaxed);
    shares_[thread].end = range.end;
  }
  state_.fetch_add(kNextLoop | kOpen);
}

void Team::Finish() {
  Work(0);
  state_.fetch_and(~kOpen);
  for (Backoff backoff; (state_.load() & kJoined) != 0;) backoff.Pause();
}

bool Team::Help(int thread, absl::FunctionRef<bool()> is_called_away) {
  for (;;) {
    uint64_t state = state_.load();
    while ((state & kOpen) != 0 &&
           !state_.compare_exchange_weak(state, state + 1)) {
    }
    if ((state & kOpen) != 0) {
      Work(thread);
      state_.fetch_sub(1);
    }
    const auto deadline =
        StopToken::Clock::now() + spin_.load(std::memory_order_relaxed);
    for (Backoff backoff;;) {
      if (is_called_away()) return true;
      if (state_.load() / kNextLoop != state / kNextLoop) break;
      if (backoff.Pause() && StopToken::Clock::now() >= deadline) return false;
    }
  }
}

void Team::Work(int thread) {
  for (int i = 0; i < size(); ++i) {
    Share& share = shares_[(thread + i) % size()];
    while (share.next.load(std::memory_order_relaxed) < share.end &&
           !stop_->stopped()) {
      const int64_t item = share.next.fetch_add(1, std::memory_order_relaxed);
      if (item < share.end) (*body_)(item, thread);
    }
  }
}

}  // namespace nnrt::cpu
