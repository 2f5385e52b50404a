// A driver in nnrt-driver-host, as devices of the HAL.
#ifndef NNRT_DEVICE_HAL_ISOLATION_REMOTE_DRIVER_H_
#define NNRT_DEVICE_HAL_ISOLATION_REMOTE_DRIVER_H_

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "device/hal/device.h"
#include "device/hal/fork_safe_mutex.h"
#include "device/hal/isolation/host_process.h"

namespace nnrt::driver {

// The pieces of a .nnrt file that holds the graph.
using GraphEncoder =
    absl::StatusOr<std::vector<Buffer>> (*)(const Graph& graph);

// Starts a host when one is needed, and another when that has gone.
class RemoteDriver : public std::enable_shared_from_this<RemoteDriver> {
 public:
  RemoteDriver(std::string program, std::string library, GraphEncoder encode)
      : program_(std::move(program)),
        library_(std::move(library)),
        encode_(encode) {}

  absl::StatusOr<std::vector<std::shared_ptr<Device>>> ListDevices();

  // Lets the host end, once no model needs it.
  void Rest();

  // Makes a call on a line of its own, which it returns for Vet.
  absl::StatusOr<Line> Call(const wire::Request& request,
                            absl::Span<const int> files, Answer& answer);

  absl::StatusOr<Descriptor> WriteGraph(const Graph& graph) const;

 private:
  std::shared_ptr<HostProcess> RunningHost();
  absl::StatusOr<std::shared_ptr<HostProcess>> StartHost();

  const std::string program_;
  const std::string library_;
  const GraphEncoder encode_;
  ForkSafeMutex mutex_;
  std::shared_ptr<HostProcess> host_;
};

}  // namespace nnrt::driver

#endif  // NNRT_DEVICE_HAL_ISOLATION_REMOTE_DRIVER_H_
