#include "device/cpu/workers.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "graph/buffer.h"

namespace nnrt::cpu {

namespace {

using Body = absl::FunctionRef<void(int64_t, int)>;

// About 2 microseconds: less is not worth handing to another thread.
constexpr double kLeastPartCost = 1e5;
// About 10 milliseconds: how late a run notices that it was stopped.
constexpr double kMostPartCost = 5e8;
// Spare parts let a fast thread take over from a slow one.
constexpr int kPartsPerThread = 4;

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

// The caller and size - 1 workers. A worker joins a loop only if it is awake in
// time; the caller never waits for one that has not taken an item. Teams last
// as long as the process.
class Team {
 public:
  explicit Team(int size) : shares_(size) {
    for (int i = 0; i < size; ++i) {
      shares_[i].team = this;
      shares_[i].thread = i;
    }
    // The app's signals are not for our threads, which inherit this mask.
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    for (int i = 1; i < size; ++i) {
      // If a thread cannot start, the others take its share.
      pthread_t thread{};
      if (pthread_create(&thread, nullptr, StartWorker, &shares_[i]) == 0) {
        pthread_setname_np(thread, "nnrt-cpu");
        pthread_detach(thread);
      }
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  int size() const { return static_cast<int>(shares_.size()); }

  void Run(int64_t items, const Body& body, const StopToken& stop,
           std::chrono::microseconds spin) {
    body_ = &body;
    stop_ = &stop;
    spin_.store(spin, std::memory_order_relaxed);
    for (Share& share : shares_) {
      const Range range = Part(items, size(), share.thread);
      share.next.store(range.begin, std::memory_order_relaxed);
      share.end = range.end;
    }
    state_.fetch_add(kNextLoop | kOpen);
    if (sleepers_.load() > 0) {
      const std::lock_guard lock(mutex_);
      wake_.notify_all();
    }
    Work(0);
    state_.fetch_and(~kOpen);
    for (Backoff backoff; (state_.load() & kJoined) != 0;) backoff.Pause();
  }

  Team* next_idle = nullptr;

 private:
  // Each thread starts on items of its own, which keeps data in its cache from
  // loop to loop, and then helps with the others'.
  struct alignas(kAlignment) Share {
    std::atomic<int64_t> next = 0;
    int64_t end = 0;
    Team* team = nullptr;
    int thread = 0;
  };

  // state_ holds the loop's number, whether it is open, and the workers in it.
  static constexpr uint64_t kOpen = uint64_t{1} << 15;
  static constexpr uint64_t kJoined = kOpen - 1;
  static constexpr uint64_t kNextLoop = kOpen << 1;

  static void* StartWorker(void* argument) {
    const auto* share = static_cast<Share*>(argument);
    share->team->Serve(share->thread);
  }

  [[noreturn]] void Serve(int thread) {
    for (uint64_t seen = 0;;) {
      AwaitLoopAfter(seen);
      uint64_t state = state_.load();
      while ((state & kOpen) != 0 &&
             !state_.compare_exchange_weak(state, state + 1)) {
      }
      seen = state / kNextLoop;
      if ((state & kOpen) == 0) continue;
      Work(thread);
      state_.fetch_sub(1);
    }
  }

  void AwaitLoopAfter(uint64_t seen) {
    const auto started = [&] { return state_.load() / kNextLoop != seen; };
    const auto deadline =
        StopToken::Clock::now() + spin_.load(std::memory_order_relaxed);
    for (Backoff backoff; !started();) {
      if (!backoff.Pause() || StopToken::Clock::now() < deadline) continue;
      std::unique_lock lock(mutex_);
      ++sleepers_;
      wake_.wait(lock, started);
      --sleepers_;
    }
  }

  void Work(int thread) {
    for (int i = 0; i < size(); ++i) {
      Share& share = shares_[(thread + i) % size()];
      while (share.next.load(std::memory_order_relaxed) < share.end &&
             !stop_->stopped()) {
        const int64_t item = share.next.fetch_add(1, std::memory_order_relaxed);
        if (item < share.end) (*body_)(item, thread);
      }
    }
  }

  std::vector<Share> shares_;
  const Body* body_ = nullptr;
  const StopToken* stop_ = nullptr;
  std::atomic<std::chrono::microseconds> spin_{ThreadSettings().spin};
  alignas(kAlignment) std::atomic<uint64_t> state_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
};

namespace {

class IdleTeams {
 public:
  static IdleTeams& Get() {
    static IdleTeams& teams = *[] {
      // A forked child has none of the workers, so it forgets their teams.
      pthread_atfork([] { Get().mutex_.lock(); }, [] { Get().mutex_.unlock(); },
                     [] {
                       Get().first_ = nullptr;
                       Get().mutex_.unlock();
                     });
      return new IdleTeams;
    }();
    return teams;
  }

  Team* Take(int size) {
    const std::lock_guard lock(mutex_);
    for (Team** link = &first_; *link != nullptr; link = &(*link)->next_idle) {
      if ((*link)->size() == size) {
        return std::exchange(*link, (*link)->next_idle);
      }
    }
    return new Team(size);
  }

  void Return(Team* team) {
    const std::lock_guard lock(mutex_);
    team->next_idle = std::exchange(first_, team);
  }

 private:
  std::mutex mutex_;
  Team* first_ = nullptr;
};

}  // namespace

Workers::~Workers() {
  if (team_ != nullptr) IdleTeams::Get().Return(team_);
}

void Workers::ForEach(int64_t items, Body body) {
  if (items <= 1 || settings_.count == 1) {
    for (int64_t item = 0; item < items && !stop_.stopped(); ++item) {
      body(item, 0);
    }
    return;
  }
  if (team_ == nullptr) team_ = IdleTeams::Get().Take(settings_.count);
  team_->Run(items, body, stop_, settings_.spin);
}

int64_t Workers::PartsFor(double cost) const {
  const int64_t threads = settings_.count;
  const auto worthwhile =
      static_cast<int64_t>(std::min(cost / kLeastPartCost, 1e9));
  const auto needed =
      static_cast<int64_t>(std::min(cost / kMostPartCost, 1e9)) + 1;
  const int64_t parts = std::max(
      needed,
      std::min(worthwhile, threads == 1 ? 1 : threads * kPartsPerThread));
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
