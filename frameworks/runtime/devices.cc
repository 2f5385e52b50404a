#include "frameworks/runtime/devices.h"

#include <atomic>
#include <cstdlib>

#include "device/cpu/cpu_device.h"
#include "device/reference/reference_device.h"
#include "frameworks/runtime/driver_finder.h"

namespace nnrt {

namespace {

std::atomic<const DeviceRegistry*> replacement = nullptr;

// The first is the default.
std::vector<std::shared_ptr<Device>> BuiltInDevices() {
  return {cpu::CreateDevice(), reference::CreateDevice()};
}

}  // namespace

const DeviceRegistry& Devices() {
  if (const DeviceRegistry* registry = replacement) return *registry;
  // Never destroyed: apps call the API from their own static destructors.
  static const auto* const kRegistry = new DeviceRegistry(
      BuiltInDevices(), absl::NullSafeStringView(std::getenv("NNRT_DEVICES")),
      DriverFinder());
  return *kRegistry;
}

void SetDevicesForTesting(const DeviceRegistry* registry) {
  replacement = registry;
}

}  // namespace nnrt
