#ifndef NNRT_TOOLS_NNRT_CHECK_SUITE_WORKER_H_
#define NNRT_TOOLS_NNRT_CHECK_SUITE_WORKER_H_

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string>

#include "graph/status.h"

namespace nnrt::cli::suite {

// A child process that sends messages. Whatever it does, its parent goes on.
class Worker {
 public:
  using Send = std::function<void(absl::string_view)>;

  // Calls `work` in a copy of this process, which must have only one thread.
  static absl::StatusOr<std::unique_ptr<Worker>> Start(
      const std::function<void(const Send&)>& work);

  Worker(pid_t pid, int pipe) : pid_(pid), pipe_(pipe) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // The next message. After an error, which says how the child ended, there
  // are no more.
  absl::StatusOr<std::string> Receive(double seconds);

 private:
  // Gives the status of waitpid.
  int End();

  pid_t pid_;
  int pipe_;
  std::string unread_;
};

}  // namespace nnrt::cli::suite

#endif  // NNRT_TOOLS_NNRT_CHECK_SUITE_WORKER_H_
