// The worker threads of the process, which all runs share.
#ifndef NNRT_DEVICE_CPU_WORKER_POOL_H_
#define NNRT_DEVICE_CPU_WORKER_POOL_H_

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>
#include <vector>

#include "device/cpu/team.h"

namespace nnrt::cpu {

// A team, with what the pool notes of it.
class PooledTeam : public Team {
 public:
  explicit PooledTeam(int size);

 private:
  friend class WorkerPool;

  int workers() const { return size() - 1 - vacancies_; }

  bool is_lent_ = false;
  int priority_ = 0;
  // The thread numbers that no worker has.
  std::vector<int> seats_;
  // Workers on their way, and the seats that none of those will take.
  int invited_ = 0;
  std::atomic<int> vacancies_;
};

// It has at most a worker for each core but one, or as many as one run asks
// for. They go to the runs of the highest priority, evenly, and end when idle.
class WorkerPool {
 public:
  static WorkerPool& Get();

  PooledTeam& Lend(int size, OH_NN_Priority priority);
  // Its workers stay a moment, for the next run that gets it.
  void Return(PooledTeam& team);

  // Wakes or starts workers for the team, if it has room and any are to be had.
  void Recruit(PooledTeam& team) {
    if (MayRecruit(team)) Invite(team);
  }

 private:
  struct Seat {
    PooledTeam* team = nullptr;
    int thread = 0;
  };

  WorkerPool();

  bool MayRecruit(const PooledTeam& team) const {
    return team.vacancies_.load(std::memory_order_relaxed) > 0 &&
           engaged_.load(std::memory_order_relaxed) <
               std::max(cores_, team.size()) - 1;
  }
  void Invite(PooledTeam& team);
  bool StartWorker();
  void Serve();
  Seat AcceptInvitation();
  static Seat Sit(PooledTeam& team);
  static void Leave(Seat seat);
  Seat MoveIfNeeded(Seat seat);

  const int cores_;
  // Workers that have a seat or an invitation.
  std::atomic<int> engaged_ = 0;
  // Changes when workers should look for a team that needs them more.
  std::atomic<uint64_t> epoch_ = 0;

  alignas(kAlignment) std::mutex mutex_;
  std::condition_variable invitation_;
  // The one that was returned last comes first.
  std::list<PooledTeam> teams_;
  int lent_ = 0;
  int threads_ = 0;
  int invited_ = 0;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_WORKER_POOL_H_
