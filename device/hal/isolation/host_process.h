// One nnrt-driver-host, as its app sees it.
#ifndef NNRT_DEVICE_HAL_ISOLATION_HOST_PROCESS_H_
#define NNRT_DEVICE_HAL_ISOLATION_HOST_PROCESS_H_

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "device/hal/arena_message.h"
#include "device/hal/isolation/channel.h"
#include "device/hal/stop_token.h"
#include "interfaces/proto/driver_host.pb.h"

namespace nnrt::driver {

// Where the host finds the socket over which it is sent more sockets.
inline constexpr int kControlSocket = 3;

// Any thread may use it. The process is killed with it at the latest.
class HostProcess {
 public:
  static absl::StatusOr<std::shared_ptr<HostProcess>> Start(
      const std::string& program, const std::string& driver);

  HostProcess(std::string driver, Descriptor control);
  HostProcess(const HostProcess&) = delete;
  HostProcess& operator=(const HostProcess&) = delete;
  ~HostProcess();

  // False in a forked child: the host serves the process that started it.
  bool IsOurs() const;
  bool IsAlive() const;
  // Of all its threads so far.
  std::chrono::nanoseconds CpuTime() const;
  const Channel& control() const { return control_; }

  // Kills and reaps the process, if nobody has yet. The result is kUnavailable,
  // has `code` pinned, and says how it ended: by itself, or else for `cause`.
  absl::Status End(absl::string_view cause,
                   OH_NN_ReturnCode code = OH_NN_UNAVAILABLE_DEVICE);
  void Kill() noexcept;

 private:
  bool HasExited() const;

  const std::string driver_;
  const Channel control_;
  const pid_t owner_;
  pid_t pid_ = -1;
  std::mutex mutex_;
  std::atomic<bool> ended_ = false;
  int wait_status_ = 0;
};

// A host's answer.
struct Answer {
  ArenaMessage<wire::Reply> storage;
  wire::Reply& reply = *storage;
  Descriptors files;
};

// A socket to a thread of the host, for one call at a time.
class Line {
 public:
  static absl::StatusOr<Line> Open(std::shared_ptr<HostProcess> host);

  Line(Line&&) = default;
  Line& operator=(Line&&) = delete;
  ~Line();

  const std::shared_ptr<HostProcess>& host() const { return host_; }

  // Gives the driver's status. If the host dies, breaks the protocol, hangs
  // or ignores `stop`, it is ended, and the status is
  // End's. So the host never touches a run's memory after this returns.
  absl::Status Call(const wire::Request& request, absl::Span<const int> files,
                    Answer& answer, const StopToken& stop = {});
  // Sends a request, and waits for no answer.
  void Post(const wire::Request& request);

  // For the result of checking an answer: one that is invalid ends the host.
  absl::Status Vet(absl::Status status) const;
  template <typename T>
  absl::StatusOr<T> Vet(absl::StatusOr<T> result) const {
    if (result.ok()) return result;
    return Vet(result.status());
  }

 private:
  Line(std::shared_ptr<HostProcess> host, Descriptor socket);

  std::shared_ptr<HostProcess> host_;
  Channel channel_;
  // From NNRT_DRIVER_TIMEOUT_MS, or 0.
  std::chrono::milliseconds chosen_limit_;
};

}  // namespace nnrt::driver

#endif  // NNRT_DEVICE_HAL_ISOLATION_HOST_PROCESS_H_
