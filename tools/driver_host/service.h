// What nnrt-driver-host does with a request. It trusts nothing in one, and
// needs no socket.
#ifndef NNRT_TOOLS_DRIVER_HOST_SERVICE_H_
#define NNRT_TOOLS_DRIVER_HOST_SERVICE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "device/hal/driver/adapter.h"
#include "device/hal/isolation/descriptor.h"
#include "interfaces/proto/driver_host.pb.h"

namespace nnrt::driver {

// The driver and its models, for all threads.
class Service {
 public:
  // Every request fails with the error of a driver that did not load.
  explicit Service(absl::StatusOr<AdaptedDevices> devices)
      : devices_(std::move(devices)) {}

  const absl::StatusOr<AdaptedDevices>& devices() const { return devices_; }

  uint64_t Add(std::shared_ptr<const AdaptedModel> model);
  absl::StatusOr<std::shared_ptr<const AdaptedModel>> Find(uint64_t id) const;
  void Remove(uint64_t id);

 private:
  const absl::StatusOr<AdaptedDevices> devices_;
  mutable std::mutex mutex_;
  std::map<uint64_t, std::shared_ptr<const AdaptedModel>> models_;
  uint64_t last_id_ = 0;
};

// What one socket has: perhaps an execution, and the memory of its runs.
class Session {
 public:
  explicit Session(Service& service) : service_(service) {}

  // Sets `reply`, and replaces the request's `files` by the reply's.
  void Handle(const wire::Request& request, Descriptors& files,
              wire::Reply& reply, const StopToken& stop = {});

 private:
  struct Mapping {
    Descriptor file;
    SharedMemory memory;
    bool writable = false;
  };
  struct Exchange;

  absl::Status Dispatch(Exchange& exchange);
  absl::Status ServeDevice(const AdaptedDevice& device, Exchange& exchange);
  absl::Status Prepare(const AdaptedDevice& device, Exchange& exchange);
  absl::Status ExportCache(Exchange& exchange) const;
  absl::Status CreateExecution(uint64_t id);
  absl::Status Remap(const wire::Run& run, Descriptors& files);
  absl::StatusOr<std::byte*> Locate(const wire::Operand& operand, size_t size,
                                    DataType type, bool writes) const;
  absl::Status Run(Exchange& exchange);
  absl::Status ServeState(Exchange& exchange);
  absl::Status KeepState(size_t input, size_t output, const TensorView& first);

  Service& service_;
  // Before the execution, which may use them to its end.
  std::shared_ptr<const AdaptedModel> model_;
  std::map<uint64_t, Mapping> mappings_;
  std::vector<TensorView> inputs_;
  std::vector<OutputBuffer> outputs_;
  std::unique_ptr<Execution> execution_;
  // By input, and the same by output.
  std::vector<std::unique_ptr<State>> states_;
  std::vector<State*> output_states_;
  // By input: its state's output.
  std::vector<size_t> paired_outputs_;
};

}  // namespace nnrt::driver

#endif  // NNRT_TOOLS_DRIVER_HOST_SERVICE_H_
