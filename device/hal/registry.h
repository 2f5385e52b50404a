#ifndef NNRT_DEVICE_HAL_REGISTRY_H_
#define NNRT_DEVICE_HAL_REGISTRY_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "device/hal/device.h"

namespace nnrt {

struct RegisteredDevice {
  // What the C API knows the device by: a hash of its name.
  size_t id = 0;
  DeviceInfo info;
  std::shared_ptr<const Device> device;
};

// A fixed set of devices, some of which are listed for apps.
class DeviceRegistry {
 public:
  // `selection` is in the form of NNRT_DEVICES: the short names to list, in
  // order, with commas between. If it is empty, all are listed.
  explicit DeviceRegistry(const std::vector<std::shared_ptr<Device>>& devices,
                          absl::string_view selection = "");

  absl::Span<const RegisteredDevice> listed() const {
    return {devices_.data(), listed_ids_.size()};
  }
  absl::Span<const size_t> listed_ids() const { return listed_ids_; }

  // Finds a listed device; 0 is the first. Fails with kNotFound.
  absl::StatusOr<const RegisteredDevice*> FindById(size_t id) const;
  // Finds any device, listed or not. Fails with kNotFound.
  absl::StatusOr<const RegisteredDevice*> FindByName(
      absl::string_view short_name) const;

 private:
  std::vector<RegisteredDevice> devices_;  // The listed ones come first.
  std::vector<size_t> listed_ids_;
};

}  // namespace nnrt

#endif  // NNRT_DEVICE_HAL_REGISTRY_H_
