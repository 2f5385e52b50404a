#ifndef NNRT_FRAMEWORKS_RUNTIME_DRIVER_FINDER_H_
#define NNRT_FRAMEWORKS_RUNTIME_DRIVER_FINDER_H_

#include <filesystem>
#include <optional>
#include <vector>

#include "device/hal/registry.h"

namespace nnrt {

// The DeviceRegistry::Finder of vendors' drivers. It asks each driver for its
// devices at most once, and none that it can do without.
class DriverFinder {
 public:
  DeviceRegistry::DeviceList operator()(absl::string_view short_name);

 private:
  std::optional<std::vector<std::filesystem::path>> unasked_;
  DeviceRegistry::DeviceList devices_;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_DRIVER_FINDER_H_
