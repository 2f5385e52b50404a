#ifndef NNRT_FRAMEWORKS_RUNTIME_RUN_QUEUE_H_
#define NNRT_FRAMEWORKS_RUNTIME_RUN_QUEUE_H_

#include <functional>
#include <memory>
#include <optional>

#include "device/hal/fork_safe_mutex.h"
#include "device/hal/stop_token.h"

namespace nnrt {

// Does an executor's asynchronous runs, in order, on a thread that the first
// run starts.
class RunQueue {
 public:
  struct Job {
    std::optional<StopToken::Clock::time_point> deadline;
    // Skipped if the job is stopped before its turn.
    std::function<absl::Status(const StopToken&)> run;
    // Called exactly once. It may post jobs, and may destroy the queue.
    std::function<void(const absl::Status&)> done;
  };

  RunQueue();
  RunQueue(const RunQueue&) = delete;
  RunQueue& operator=(const RunQueue&) = delete;
  ~RunQueue();

  // Cancels all jobs, and returns once each has had its `done`.
  void Close();

  absl::Status Post(Job job);

 private:
  class Worker;

  ForkSafeMutex mutex_;
  bool closed_ = false;
  std::shared_ptr<Worker> worker_;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_RUN_QUEUE_H_
