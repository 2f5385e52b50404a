#include "tools/nnrt/check/suite/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <utility>

#include "absl/strings/escaping.h"

namespace nnrt::cli::suite {

namespace {

absl::Status SystemError(const char* call) {
  const char* cause = std::strerror(errno);
  return absl::InternalError(absl::StrCat(
      "cannot start a process for the cases: ", call, ": ", cause));
}

// A message is one line.
[[noreturn]] void Serve(const std::function<void(const Worker::Send&)>& work,
                        int pipe) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // What a driver prints must not get into the results.
  dup2(STDERR_FILENO, STDOUT_FILENO);
  work([pipe](absl::string_view message) {
    if (dprintf(pipe, "%s\n", absl::CEscape(message).c_str()) < 0) _exit(1);
  });
  _exit(0);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Worker>> Worker::Start(
    const std::function<void(const Send&)>& work) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return SystemError("pipe");
  std::fflush(nullptr);
  const pid_t pid = fork();
  if (pid == 0) {
    close(ends[0]);
    Serve(work, ends[1]);
  }
  const absl::Status status = pid < 0 ? SystemError("fork") : absl::OkStatus();
  close(ends[1]);
  auto worker = std::make_unique<Worker>(pid, ends[0]);
  NNRT_RETURN_IF_ERROR(status);
  return worker;
}

Worker::~Worker() {
  End();
  close(pipe_);
}

int Worker::End() {
  int status = 0;
  if (const pid_t pid = std::exchange(pid_, -1); pid > 0) {
    kill(pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  }
  return status;
}

absl::StatusOr<std::string> Worker::Receive(double seconds) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  while (unread_.find('\n') == std::string::npos) {
    const double left =
        seconds - std::chrono::duration<double>(Clock::now() - start).count();
    pollfd readable = {.fd = pipe_, .events = POLLIN};
    if (poll(&readable, 1,
             static_cast<int>(std::clamp(left, 0.0, 60.0) * 1000)) <= 0) {
      if (left > 0) continue;
      End();
      return absl::DeadlineExceededError(
          absl::StrCat("it hung: there was no answer in ", seconds, " s"));
    }
    char bytes[4096];
    const ssize_t count = TEMP_FAILURE_RETRY(read(pipe_, bytes, sizeof bytes));
    if (count <= 0) {
      const int status = End();
      return absl::AbortedError(
          WIFSIGNALED(status)
              ? absl::StrCat("it crashed the process: ",
                             strsignal(WTERMSIG(status)))
              : absl::StrCat("it ended the process, with exit code ",
                             WEXITSTATUS(status)));
    }
    unread_.append(bytes, count);
  }
  const size_t length = unread_.find('\n');
  std::string message;
  absl::CUnescape(absl::string_view(unread_.data(), length), &message);
  unread_.erase(0, length + 1);
  return message;
}

}  // namespace nnrt::cli::suite
