#include "device/hal/registry.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "device/hal/log.h"

namespace nnrt {

DeviceRegistry::DeviceRegistry(
    const std::vector<std::shared_ptr<Device>>& devices,
    absl::string_view selection) {
  for (const std::shared_ptr<Device>& device : devices) {
    DeviceInfo info = device->info();
    const size_t id = std::hash<std::string>()(info.name);
    devices_.push_back({id, std::move(info), device});
    if (selection.empty()) listed_ids_.push_back(id);
  }
  for (const absl::string_view name :
       absl::StrSplit(selection, ',', absl::SkipWhitespace())) {
    const auto found = FindByName(absl::StripAsciiWhitespace(name));
    if (!found.ok()) {
      Log(NNRT_LOG_WARNING, "NNRT_DEVICES: ", found.status().message());
      continue;
    }
    const size_t position = *found - devices_.data();
    if (position < listed_ids_.size()) continue;
    listed_ids_.push_back(devices_[position].id);
    std::swap(devices_[position], devices_[listed_ids_.size() - 1]);
  }
}

absl::StatusOr<const RegisteredDevice*> DeviceRegistry::FindById(
    size_t id) const {
  for (const RegisteredDevice& entry : listed()) {
    if (id == 0 || id == entry.id) return &entry;
  }
  return absl::NotFoundError(
      listed().empty() ? "no device is listed; check NNRT_DEVICES"
                       : absl::StrCat("there is no device with id ", id));
}

absl::StatusOr<const RegisteredDevice*> DeviceRegistry::FindByName(
    absl::string_view short_name) const {
  std::vector<absl::string_view> names;
  for (const RegisteredDevice& entry : devices_) {
    if (entry.info.short_name == short_name) return &entry;
    names.push_back(entry.info.short_name);
  }
  return absl::NotFoundError(
      absl::StrCat("there is no device ", Quoted(short_name),
                   "; the devices are ", absl::StrJoin(names, ", ")));
}

}  // namespace nnrt
