#include "frameworks/runtime/driver_finder.h"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string>
#include <utility>

#include "device/hal/driver/adapter.h"
#include "device/hal/driver/search.h"
#include "device/hal/isolation/remote_driver.h"
#include "device/hal/log.h"
#include "device/reference/evaluate.h"
#include "frameworks/runtime/nnrt_format.h"

namespace nnrt {

namespace {

using DeviceList = DeviceRegistry::DeviceList;

absl::StatusOr<std::vector<Buffer>> EncodeGraph(const Graph& graph) {
  NNRT_ASSIGN_OR_RETURN(FileImage image, Encode({.graph = graph}));
  return std::move(image.pieces);
}

bool Has(const DeviceList& devices, absl::string_view short_name) {
  return std::any_of(devices.begin(), devices.end(), [&](const auto& device) {
    return device->info().short_name == short_name;
  });
}

absl::StatusOr<DeviceList> AskDriver(const std::string& path,
                                     absl::string_view wanted) {
  if (absl::NullSafeStringView(std::getenv("NNRT_DRIVER_IN_PROCESS")) == "1") {
    NNRT_ASSIGN_OR_RETURN(
        const driver::AdaptedDevices devices,
        driver::LoadDriver(path, reference::EvaluateConstant));
    return DeviceList(devices.begin(), devices.end());
  }
  const std::filesystem::path folder = driver::PrivateFolder();
  if (folder.empty()) {
    return absl::NotFoundError(
        absl::StrCat("lib/nnrt/", driver::kHostName, " is not installed"));
  }
  const auto remote = std::make_shared<driver::RemoteDriver>(
      folder / driver::kHostName, path, EncodeGraph);
  NNRT_ASSIGN_OR_RETURN(DeviceList devices, remote->ListDevices());
  // Many apps list the devices, and then use the CPU.
  if (!Has(devices, wanted)) remote->Rest();
  return devices;
}

}  // namespace

DeviceList DriverFinder::operator()(absl::string_view short_name) {
  if (!unasked_) unasked_ = driver::FindDriverFiles();
  auto file = unasked_->begin();
  while (file != unasked_->end() && !Has(devices_, short_name)) {
    if (short_name.empty() && !driver::MayListDevices(*file)) {
      ++file;
      continue;
    }
    const absl::StatusOr<DeviceList> devices = AskDriver(*file, short_name);
    if (devices.ok()) {
      devices_.insert(devices_.end(), devices->begin(), devices->end());
    } else {
      Log(NNRT_LOG_WARNING, "skipped the driver ", Quoted(file->native()), ": ",
          devices.status().message());
    }
    file = unasked_->erase(file);
  }
  return devices_;
}

}  // namespace nnrt
