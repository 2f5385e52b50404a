#include "device/cpu/worker_pool.h"

#include <pthread.h>

#include <csignal>
#include <memory>
#include <numeric>
#include <utility>

#include "device/cpu/machine.h"

namespace nnrt::cpu {

namespace {

// A thousand times what it takes to start a thread again.
constexpr std::chrono::milliseconds kIdleLife{100};

// Not a local static: a child forked during its creation would wait for ever.
constinit std::atomic<WorkerPool*> shared_pool = nullptr;

// A forked child has none of the workers.
[[maybe_unused]] const int kForgetAtFork =
    pthread_atfork(nullptr, nullptr, [] { shared_pool = nullptr; });

}  // namespace

PooledTeam::PooledTeam(int size)
    : Team(size), seats_(size - 1), vacancies_(size - 1) {
  std::iota(seats_.rbegin(), seats_.rend(), 1);
}

WorkerPool::WorkerPool() : cores_(UsableCores()) {}

WorkerPool& WorkerPool::Get() {
  WorkerPool* pool = shared_pool.load(std::memory_order_acquire);
  if (pool != nullptr) return *pool;
  std::unique_ptr<WorkerPool> made(new WorkerPool);
  return shared_pool.compare_exchange_strong(pool, made.get()) ? *made.release()
                                                               : *pool;
}

PooledTeam& WorkerPool::Lend(int size, OH_NN_Priority priority) {
  const std::lock_guard lock(mutex_);
  const auto idle = std::ranges::find_if(teams_, [&](const PooledTeam& team) {
    return !team.is_lent_ && team.size() == size;
  });
  PooledTeam& team = idle != teams_.end() ? *idle : teams_.emplace_back(size);
  team.is_lent_ = true;
  team.priority_ =
      priority == OH_NN_PRIORITY_NONE ? OH_NN_PRIORITY_MEDIUM : priority;
  ++lent_;
  if (team.vacancies_ > 0 && engaged_ > team.workers()) ++epoch_;
  return team;
}

void WorkerPool::Return(PooledTeam& team) {
  const std::lock_guard lock(mutex_);
  team.is_lent_ = false;
  teams_.splice(teams_.begin(), teams_,
                std::ranges::find_if(teams_, [&](const PooledTeam& other) {
                  return &other == &team;
                }));
  if (--lent_ > 0 && team.workers() > 0) ++epoch_;
}

void WorkerPool::Invite(PooledTeam& team) {
  const std::lock_guard lock(mutex_);
  // If a thread cannot start, the others take its share.
  while (MayRecruit(team) && (engaged_ < threads_ || StartWorker())) {
    ++engaged_;
    ++invited_;
    ++team.invited_;
    --team.vacancies_;
    invitation_.notify_one();
  }
}

bool WorkerPool::StartWorker() {
  // The app's signals are not for our threads, which inherit this mask.
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  pthread_t thread{};
  const int error = pthread_create(
      &thread, nullptr,
      [](void* pool) -> void* {
        pthread_setname_np(pthread_self(), "nnrt-cpu");
        static_cast<WorkerPool*>(pool)->Serve();
        return nullptr;
      },
      this);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  if (error != 0) return false;
  pthread_detach(thread);
  ++threads_;
  return true;
}

void WorkerPool::Serve() {
  std::unique_lock lock(mutex_);
  while (invitation_.wait_for(lock, kIdleLife, [&] { return invited_ > 0; })) {
    Seat seat = AcceptInvitation();
    for (bool is_called_away = true; is_called_away;) {
      seat = MoveIfNeeded(seat);
      const uint64_t epoch = epoch_;
      lock.unlock();
      is_called_away = seat.team->Help(seat.thread, [&] {
        return epoch_.load(std::memory_order_relaxed) != epoch;
      });
      lock.lock();
    }
    Leave(seat);
    --engaged_;
  }
  --threads_;
}

WorkerPool::Seat WorkerPool::AcceptInvitation() {
  PooledTeam& team = *std::ranges::find_if(
      teams_, [](const PooledTeam& other) { return other.invited_ > 0; });
  --invited_;
  --team.invited_;
  return Sit(team);
}

WorkerPool::Seat WorkerPool::Sit(PooledTeam& team) {
  const Seat seat = {&team, team.seats_.back()};
  team.seats_.pop_back();
  return seat;
}

void WorkerPool::Leave(Seat seat) {
  seat.team->seats_.push_back(seat.thread);
  ++seat.team->vacancies_;
}

WorkerPool::Seat WorkerPool::MoveIfNeeded(Seat seat) {
  // How much a team needs this worker.
  const auto need = [&](const PooledTeam& team) {
    return std::pair(team.is_lent_ ? team.priority_ : -1,
                     (&team == seat.team ? 1 : 0) - team.workers());
  };
  PooledTeam* neediest = seat.team;
  for (PooledTeam& team : teams_) {
    if (team.is_lent_ && team.vacancies_ > 0 && need(team) > need(*neediest)) {
      neediest = &team;
    }
  }
  if (neediest == seat.team) return seat;
  Leave(seat);
  --neediest->vacancies_;
  return Sit(*neediest);
}

}  // namespace nnrt::cpu
