// nnrt-driver-host DRIVER APP_PID: runs one driver for the app that starts it.
// The app sends a socket for each conversation, and each gets a thread.
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "device/hal/isolation/channel.h"
#include "device/hal/isolation/host_process.h"
#include "device/hal/log.h"
#include "device/reference/evaluate.h"
#include "tools/driver_host/service.h"

namespace nnrt::driver {

namespace {

// Lines wait here for the next reply.
class PendingLog {
 public:
  static void Add(void* self, NNRT_LogLevel level, const char* text) {
    auto& log = *static_cast<PendingLog*>(self);
    const std::lock_guard lock(log.mutex_);
    if (log.lines_.size() >= kMaxLines) return;
    wire::LogLine& line = *log.lines_.Add();
    line.set_level(level);
    line.set_text(text);
  }

  void MoveTo(wire::Reply& reply) {
    const std::lock_guard lock(mutex_);
    lines_.Swap(reply.mutable_log());
  }

 private:
  static constexpr int kMaxLines = 1000;

  std::mutex mutex_;
  google::protobuf::RepeatedPtrField<wire::LogLine> lines_;
};

// Whatever arrives during a call is its cancellation, or the end of the socket.
// A driver that asks for it is alive, and the app is told so now and then.
class Interruption {
 public:
  explicit Interruption(Channel& channel) : channel_(channel) {}

  static bool HasCome(void* context) {
    auto& self = *static_cast<Interruption*>(context);
    const Clock::time_point now = Clock::now();
    if (now >= self.next_look_.load()) {
      self.next_look_ = now + kInterval;
      if (self.channel_.HasInput()) self.has_come_ = true;
      self.ShowLife(now);
    }
    return self.has_come_;
  }

 private:
  using Clock = StopToken::Clock;
  // A driver may ask far more often than a system call is worth.
  static constexpr std::chrono::milliseconds kInterval{1};
  static constexpr std::chrono::seconds kSignInterval{1};

  void ShowLife(Clock::time_point now) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || now < next_sign_) return;
    next_sign_ = now + kSignInterval;
    wire::Reply sign;
    sign.set_is_busy(true);
    if (!channel_.Send(sign, {}).ok()) has_come_ = true;
  }

  Channel& channel_;
  std::mutex mutex_;
  Clock::time_point next_sign_ = Clock::now() + kSignInterval;
  std::atomic<Clock::time_point> next_look_ = Clock::now() + kInterval;
  std::atomic<bool> has_come_ = false;
};

void Converse(Service& service, PendingLog& log, Descriptor socket) {
  Channel channel(std::move(socket));
  Session session(service);
  wire::Request request;
  wire::Reply reply;
  Descriptors files;
  std::vector<int> numbers;
  while (channel.Receive(request, files).ok()) {
    // A cancellation is read once its run has ended.
    if (request.call_case() == wire::Request::CALL_NOT_SET) continue;
    Interruption interruption(channel);
    session.Handle(request, files, reply,
                   StopToken(Interruption::HasCome, &interruption));
    if (request.has_release_model()) continue;
    log.MoveTo(reply);
    numbers.clear();
    for (const Descriptor& file : files) numbers.push_back(file.get());
    if (!channel.Send(reply, numbers).ok()) return;
  }
}

// Keeps the control socket, and the app's stderr for all that a driver prints.
void DropInheritedFiles() {
  std::vector<int> inherited;
  std::error_code ignored;
  for (const auto& entry :
       std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    int fd = 0;
    if (absl::SimpleAtoi(entry.path().filename().native(), &fd) &&
        fd > kControlSocket) {
      inherited.push_back(fd);
    }
  }
  for (const int fd : inherited) close(fd);
  fcntl(kControlSocket, F_SETFD, FD_CLOEXEC);
  const int null = open("/dev/null", O_RDWR);
  dup2(null, STDIN_FILENO);
  if (fcntl(STDERR_FILENO, F_GETFD) < 0) dup2(null, STDERR_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  if (null > kControlSocket) close(null);
}

// Without the driver's destructors, which may hang, and with all it started.
[[noreturn]] void End() {
  if (getsid(0) == getpid()) kill(0, SIGKILL);
  _exit(0);
}

// The socket alone would not do: a child that the app forked holds it open.
// Nor would PR_SET_PDEATHSIG, which follows the thread that started this.
[[noreturn]] void EndWithApp(pid_t app) {
  const int process = static_cast<int>(syscall(SYS_pidfd_open, app, 0));
  pollfd ends[] = {{kControlSocket, POLLRDHUP}, {process, POLLIN}};
  while (getppid() == app && poll(ends, 2, process < 0 ? 100 : -1) <= 0) {
  }
  End();
}

[[noreturn]] void Host(const char* library, pid_t app) {
  DropInheritedFiles();
  std::signal(SIGPIPE, SIG_IGN);
  std::thread(EndWithApp, app).detach();
  // It keeps a descriptor for each of the app's tensors.
  if (rlimit files = {}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  PendingLog log;
  SetLogCallback(PendingLog::Add, &log);
  Service service(LoadDriver(library, reference::EvaluateConstant));
  const Channel control((Descriptor(kControlSocket)));
  for (Descriptors sockets; control.ReceiveFiles(sockets).ok();
       sockets.clear()) {
    for (Descriptor& socket : sockets) {
      std::thread(Converse, std::ref(service), std::ref(log), std::move(socket))
          .detach();
    }
  }
  End();
}

}  // namespace

}  // namespace nnrt::driver

int main(int argc, char** argv) {
  pid_t app = 0;
  if (argc != 3 || !absl::SimpleAtoi(argv[2], &app)) {
    std::fputs("nnrt starts this program itself, to run a driver.\n", stderr);
    return 2;
  }
  // The app prints the lines that it is sent.
  unsetenv("NNRT_LOG");
  nnrt::driver::Host(argv[1], app);
}
