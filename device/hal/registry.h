#ifndef NNRT_DEVICE_HAL_REGISTRY_H_
#define NNRT_DEVICE_HAL_REGISTRY_H_

#include <atomic>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "device/hal/device.h"

namespace nnrt {

struct RegisteredDevice {
  // What the C API knows the device by: a hash of its name.
  size_t id = 0;
  DeviceInfo info;
  std::shared_ptr<const Device> device;
};

// The devices of a process, some of which are listed for apps. It looks for
// drivers only when the built-in devices cannot answer a question.
class DeviceRegistry {
 public:
  using DeviceList = std::vector<std::shared_ptr<Device>>;
  // Looks for the device with a short name or, given none, for those to list.
  // Gives all that it has ever found.
  using Finder = std::function<DeviceList(absl::string_view short_name)>;

  // `selection` is in the form of NNRT_DEVICES: the short names to list, in
  // order, with commas between. If it is empty, all are listed but those that
  // wait for a request.
  explicit DeviceRegistry(const DeviceList& built_in,
                          absl::string_view selection = "", Finder finder = {});

  absl::Span<const RegisteredDevice> listed() const;
  absl::Span<const size_t> listed_ids() const;

  // Finds a listed device; 0 is the first. Fails with kNotFound.
  absl::StatusOr<const RegisteredDevice*> FindById(size_t id) const;
  // Finds any device, listed or not. Fails with kNotFound.
  absl::StatusOr<const RegisteredDevice*> FindByName(
      absl::string_view short_name) const;

 private:
  const RegisteredDevice* Known(absl::string_view short_name) const;
  void Discover(absl::string_view short_name) const;
  std::vector<RegisteredDevice> Select() const;

  const std::string selection_;
  const Finder finder_;
  std::vector<RegisteredDevice> built_in_;

  // Recursive, because a warning may reach a callback that calls the API.
  mutable std::recursive_mutex mutex_;
  mutable bool discovering_ = false;
  mutable std::list<RegisteredDevice> found_;
  // How many of the finder's devices have been looked at.
  mutable size_t considered_ = 0;
  // Once this is set, the two lists never change.
  mutable std::atomic<bool> has_list_ = false;
  mutable std::vector<RegisteredDevice> listed_;
  mutable std::vector<size_t> listed_ids_;
};

}  // namespace nnrt

#endif  // NNRT_DEVICE_HAL_REGISTRY_H_
