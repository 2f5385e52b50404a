#include "frameworks/runtime/run_queue.h"

#include <unistd.h>

#include <condition_variable>
#include <list>
#include <mutex>
#include <new>
#include <system_error>
#include <thread>
#include <utility>

#include "frameworks/runtime/errors.h"

namespace nnrt {

// Its thread shares ownership of it, so that a job can destroy the queue.
class RunQueue::Worker {
 public:
  static absl::StatusOr<std::shared_ptr<Worker>> Start() {
    auto worker = std::make_shared<Worker>();
    try {
      worker->thread_ = std::thread([worker] {
        while (worker->DoNextJob()) {
        }
      });
    } catch (const std::system_error& error) {
      return absl::ResourceExhaustedError(
          absl::StrCat("cannot start a thread: ", error.what()));
    }
    return worker;
  }

  // A forked child lacks the thread, whose share then keeps this object from
  // ever being destroyed.
  bool is_running() const { return process_ == getpid(); }

  void Post(Job job) {
    const std::lock_guard lock(mutex_);
    waiting_.emplace_back(std::move(job));
    wake_.notify_one();
  }

  void Close() {
    {
      const std::lock_guard lock(mutex_);
      closed_ = true;
      for (Entry& entry : waiting_) entry.stop.Cancel();
      if (running_ != nullptr) running_->Cancel();
      wake_.notify_one();
    }
    if (thread_.get_id() != std::this_thread::get_id()) return thread_.join();
    while (DoNextJob()) {
    }
    thread_.detach();
  }

 private:
  struct Entry {
    explicit Entry(Job posted) : job(std::move(posted)), stop(job.deadline) {}

    Job job;
    StopToken stop;
  };

  static absl::Status Run(const Entry& entry) {
    try {
      NNRT_RETURN_IF_ERROR(entry.stop.Check());
      return entry.job.run(entry.stop);
    } catch (const std::bad_alloc&) {
      return absl::ResourceExhaustedError("");  // A message would allocate.
    } catch (...) {
      return absl::InternalError("");
    }
  }

  // Waits for a job and does it. False once the queue is closed and empty.
  bool DoNextJob() {
    std::list<Entry> taken;
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [this] { return closed_ || !waiting_.empty(); });
    if (waiting_.empty()) return false;
    taken.splice(taken.end(), waiting_, waiting_.begin());
    running_ = &taken.front().stop;
    lock.unlock();
    const absl::Status status = Run(taken.front());
    lock.lock();
    running_ = nullptr;
    lock.unlock();
    taken.front().job.done(status);
    return true;
  }

  const pid_t process_ = getpid();
  std::thread thread_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::list<Entry> waiting_;
  StopToken* running_ = nullptr;
  bool closed_ = false;
};

RunQueue::RunQueue() = default;

RunQueue::~RunQueue() { Close(); }

void RunQueue::Close() {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(closed_, true)) return;
  }
  if (worker_ != nullptr && worker_->is_running()) worker_->Close();
}

absl::Status RunQueue::Post(Job job) {
  const std::lock_guard lock(mutex_);
  if (closed_) return ForbiddenError("the executor is being destroyed");
  if (worker_ == nullptr || !worker_->is_running()) {
    NNRT_ASSIGN_OR_RETURN(worker_, Worker::Start());
  }
  worker_->Post(std::move(job));
  return absl::OkStatus();
}

}  // namespace nnrt
