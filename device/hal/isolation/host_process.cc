#include "device/hal/isolation/host_process.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <optional>
#include <system_error>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "device/hal/isolation/messages.h"
#include "device/hal/isolation/watch.h"

namespace nnrt::driver {

namespace {

using Clock = StopToken::Clock;
using std::chrono::milliseconds;
using std::chrono::seconds;

// How long a driver may take to notice that its run was stopped.
constexpr seconds kStopLimit(2);
// A process that is stuck in the kernel outlasts SIGKILL.
constexpr seconds kReapLimit(2);
constexpr seconds kBriefLimit(10);
constexpr seconds kUsualLimit(60);
constexpr seconds kLongLimit(600);

Watch::Limits DefaultLimits(const wire::Request& request) {
  switch (request.call_case()) {
    case wire::Request::kListDevices:
      return {kBriefLimit};
    case wire::Request::kPrepare:
    case wire::Request::kPrepareOffline:
      return {kLongLimit};
    default:
      return {kUsualLimit, kLongLimit};
  }
}

milliseconds ChosenLimit() {
  uint32_t count = 0;
  const bool is_set = absl::SimpleAtoi(
      absl::NullSafeStringView(std::getenv("NNRT_DRIVER_TIMEOUT_MS")), &count);
  return milliseconds(is_set ? count : 0);
}

// Returns an errno.
int Spawn(char* const* arguments, int socket, pid_t& pid) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  // In a session of its own it is spared a Ctrl-C that the app handles, and
  // whatever the driver starts can be killed with it.
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK |
                                            POSIX_SPAWN_SETSIGDEF |
                                            POSIX_SPAWN_SETSID);
  int error =
      posix_spawn_file_actions_adddup2(&actions, socket, kControlSocket);
  if (error == 0) {
    error = posix_spawn(&pid, arguments[0], &actions, &attributes, arguments,
                        environ);
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

// A Watch on a live process.
class HostWatch {
 public:
  HostWatch(const HostProcess& host, Watch::Limits limits)
      : host_(host), watch_(limits, Clock::now()) {}

  void Hear() { watch_.Hear(Clock::now()); }

  absl::Status operator()() const {
    // A process that the driver forked may hold the socket open.
    if (!host_.IsAlive()) return absl::UnavailableError("it has ended");
    const Clock::time_point now = Clock::now();
    if (watch_.WantsSample(now)) watch_.Sample(now, host_.CpuTime());
    return watch_.Check(now);
  }

 private:
  const HostProcess& host_;
  mutable Watch watch_;
};

absl::Status EndFor(HostProcess& host, const absl::Status& cause) {
  return host.End(cause.message(), absl::IsDeadlineExceeded(cause)
                                       ? OH_NN_TIMEOUT
                                       : OH_NN_UNAVAILABLE_DEVICE);
}

}  // namespace

HostProcess::HostProcess(std::string driver, Descriptor control)
    : driver_(std::move(driver)),
      control_(std::move(control)),
      owner_(getpid()) {}

absl::StatusOr<std::shared_ptr<HostProcess>> HostProcess::Start(
    const std::string& program, const std::string& driver) {
  NNRT_ASSIGN_OR_RETURN(auto sockets, MakeSocketPair());
  auto host = std::make_shared<HostProcess>(driver, std::move(sockets.first));
  std::string words[] = {program, driver, absl::StrCat(host->owner_)};
  char* const arguments[] = {words[0].data(), words[1].data(), words[2].data(),
                             nullptr};
  pid_t pid = -1;
  if (const int error = Spawn(arguments, sockets.second.get(), pid)) {
    return WithReturnCode(absl::UnavailableError(absl::StrCat(
                              "cannot start ", Quoted(program), ": ",
                              std::generic_category().message(error))),
                          OH_NN_UNAVAILABLE_DEVICE);
  }
  host->pid_ = pid;
  return host;
}

HostProcess::~HostProcess() { Kill(); }

bool HostProcess::IsOurs() const { return owner_ == getpid(); }

bool HostProcess::HasExited() const {
  siginfo_t info = {};
  return waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

bool HostProcess::IsAlive() const {
  return !ended_ && IsOurs() && !HasExited();
}

std::chrono::nanoseconds HostProcess::CpuTime() const {
  clockid_t clock = 0;
  timespec time = {};
  if (clock_getcpuclockid(pid_, &clock) == 0) clock_gettime(clock, &time);
  return seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

void HostProcess::Kill() noexcept {
  if (pid_ < 0 || !IsOurs()) return;
  const std::lock_guard lock(mutex_);
  if (ended_.exchange(true)) return;
  // If the app has reaped it, the number may be another process's by now.
  siginfo_t info = {};
  if (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return;
  kill(-pid_, SIGKILL);
  const Clock::time_point deadline = Clock::now() + kReapLimit;
  while (waitpid(pid_, &wait_status_, WNOHANG) == 0 &&
         Clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

absl::Status HostProcess::End(absl::string_view cause, OH_NN_ReturnCode code) {
  Kill();
  std::string how(cause);
  if (!IsOurs()) {
    how = "it serves the process that this one was forked from";
  } else if (WIFSIGNALED(wait_status_) && WTERMSIG(wait_status_) != SIGKILL) {
    how = absl::StrCat("it died of signal ", WTERMSIG(wait_status_), " (",
                       strsignal(WTERMSIG(wait_status_)), ")");
  } else if (WIFEXITED(wait_status_) && WEXITSTATUS(wait_status_) != 0) {
    how = absl::StrCat("it exited with status ", WEXITSTATUS(wait_status_));
  }
  return WithReturnCode(
      absl::UnavailableError(absl::StrCat("lost the process of driver ",
                                          Quoted(driver_), ": ", how)),
      code);
}

Line::Line(std::shared_ptr<HostProcess> host, Descriptor socket)
    : host_(std::move(host)),
      channel_(std::move(socket)),
      chosen_limit_(ChosenLimit()) {}

absl::StatusOr<Line> Line::Open(std::shared_ptr<HostProcess> host) {
  if (!host->IsAlive()) return host->End("it has ended");
  NNRT_ASSIGN_OR_RETURN(auto sockets, MakeSocketPair());
  const HostWatch watch(*host, {kBriefLimit});
  const absl::FunctionRef<absl::Status()> patience = watch;
  const absl::Status sent =
      host->control().SendFiles({sockets.second.get()}, &patience);
  if (absl::IsResourceExhausted(sent)) return sent;
  if (!sent.ok()) return EndFor(*host, sent);
  return Line(std::move(host), std::move(sockets.first));
}

Line::~Line() {
  // Closing is not enough while a forked child has the descriptor too.
  if (host_ != nullptr && host_->IsOurs()) {
    shutdown(channel_.socket(), SHUT_RDWR);
  }
}

absl::Status Line::Call(const wire::Request& request,
                        absl::Span<const int> files, Answer& answer,
                        const StopToken& stop) {
  if (!host_->IsOurs()) return host_->End("");
  const bool is_fixed = chosen_limit_.count() > 0;
  HostWatch watch(
      *host_, is_fixed ? Watch::Limits{chosen_limit_} : DefaultLimits(request));
  const absl::FunctionRef<absl::Status()> while_sending = watch;
  std::optional<HostWatch> stopping;
  const auto await_answer = [&]() -> absl::Status {
    if (stopping) return (*stopping)();
    if (!stop.stopped()) return watch();
    stopping.emplace(*host_, Watch::Limits{kStopLimit});
    channel_.Interrupt();
    return absl::OkStatus();
  };
  const absl::FunctionRef<absl::Status()> while_receiving = await_answer;

  // If memory runs out midway, the host must not go on with the call.
  const absl::Cleanup abandon = [&] {
    if (channel_.is_torn() || answer.reply.is_busy()) host_->Kill();
  };
  absl::Status status = channel_.Send(request, files, &while_sending);
  if (!status.ok() && !channel_.is_torn()) return status;
  while (status.ok()) {
    status = channel_.Receive(answer.reply, answer.files, &while_receiving);
    if (!status.ok() || !answer.reply.is_busy()) break;
    if (!is_fixed) watch.Hear();
    status = await_answer();
  }
  if (!status.ok()) return EndFor(*host_, status);
  ReplayLog(answer.reply);
  return ReadStatus(answer.reply);
}

void Line::Post(const wire::Request& request) {
  const HostWatch watch(*host_, {kBriefLimit});
  const absl::FunctionRef<absl::Status()> patience = watch;
  channel_.Send(request, {}, &patience).IgnoreError();
}

absl::Status Line::Vet(absl::Status status) const {
  if (status.ok() || absl::IsResourceExhausted(status)) return status;
  return host_->End(absl::StrCat("its answer is invalid: ", status.message()));
}

}  // namespace nnrt::driver
