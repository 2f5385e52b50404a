#include "device/hal/registry.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "device/hal/log.h"

namespace nnrt {

namespace {

RegisteredDevice Register(const std::shared_ptr<Device>& device) {
  DeviceInfo info = device->info();
  const size_t id = std::hash<std::string>()(info.name);
  return {id, std::move(info), device};
}

}  // namespace

DeviceRegistry::DeviceRegistry(const DeviceList& built_in,
                               absl::string_view selection, Finder finder)
    : selection_(selection), finder_(std::move(finder)) {
  for (const std::shared_ptr<Device>& device : built_in) {
    built_in_.push_back(Register(device));
  }
}

const RegisteredDevice* DeviceRegistry::Known(
    absl::string_view short_name) const {
  for (const RegisteredDevice& entry : built_in_) {
    if (entry.info.short_name == short_name) return &entry;
  }
  const std::lock_guard lock(mutex_);
  for (const RegisteredDevice& entry : found_) {
    if (entry.info.short_name == short_name) return &entry;
  }
  return nullptr;
}

void DeviceRegistry::Discover(absl::string_view short_name) const {
  if (!finder_ || std::exchange(discovering_, true)) return;
  const absl::Cleanup done = [this] { discovering_ = false; };
  const DeviceList devices = finder_(short_name);
  for (; considered_ < devices.size(); ++considered_) {
    RegisteredDevice entry = Register(devices[considered_]);
    if (Known(entry.info.short_name) == nullptr) {
      found_.push_back(std::move(entry));
    } else {
      Log(NNRT_LOG_WARNING, "skipped a second device named ",
          Quoted(entry.info.short_name));
    }
  }
}

std::vector<RegisteredDevice> DeviceRegistry::Select() const {
  std::vector<RegisteredDevice> chosen;
  if (selection_.empty()) {
    Discover("");
    chosen = built_in_;
    for (const RegisteredDevice& entry : found_) {
      if (!entry.info.on_request) chosen.push_back(entry);
    }
  }
  for (const absl::string_view name :
       absl::StrSplit(selection_, ',', absl::SkipWhitespace())) {
    const auto found = FindByName(absl::StripAsciiWhitespace(name));
    if (!found.ok()) {
      Log(NNRT_LOG_WARNING, "NNRT_DEVICES: ", found.status().message());
    } else if (std::none_of(chosen.begin(), chosen.end(),
                            [&](const RegisteredDevice& entry) {
                              return entry.device == (*found)->device;
                            })) {
      chosen.push_back(**found);
    }
  }
  return chosen;
}

absl::Span<const RegisteredDevice> DeviceRegistry::listed() const {
  if (has_list_) return listed_;
  const std::lock_guard lock(mutex_);
  // While `discovering_`, this is a log callback, and the list is incomplete.
  if (has_list_ || discovering_) return listed_;
  std::vector<RegisteredDevice> chosen = Select();
  std::vector<size_t> ids;
  ids.reserve(chosen.size());
  for (const RegisteredDevice& entry : chosen) ids.push_back(entry.id);
  if (!has_list_) {  // Or a log callback has made the list meanwhile.
    listed_ = std::move(chosen);
    listed_ids_ = std::move(ids);
    has_list_ = true;
  }
  return listed_;
}

absl::Span<const size_t> DeviceRegistry::listed_ids() const {
  listed();
  return listed_ids_;
}

absl::StatusOr<const RegisteredDevice*> DeviceRegistry::FindById(
    size_t id) const {
  if (selection_.empty()) {
    for (const RegisteredDevice& entry : built_in_) {
      if (id == 0 || id == entry.id) return &entry;
    }
  }
  for (const RegisteredDevice& entry : listed()) {
    if (id == 0 || id == entry.id) return &entry;
  }
  return absl::NotFoundError(
      listed().empty() ? "no device is listed; check NNRT_DEVICES"
                       : absl::StrCat("there is no device with id ", id));
}

absl::StatusOr<const RegisteredDevice*> DeviceRegistry::FindByName(
    absl::string_view short_name) const {
  if (const RegisteredDevice* entry = Known(short_name)) return entry;
  const std::lock_guard lock(mutex_);
  Discover(short_name);
  if (const RegisteredDevice* entry = Known(short_name)) return entry;
  std::vector<absl::string_view> names;
  for (const RegisteredDevice& entry : built_in_) {
    names.push_back(entry.info.short_name);
  }
  for (const RegisteredDevice& entry : found_) {
    names.push_back(entry.info.short_name);
  }
  return absl::NotFoundError(
      absl::StrCat("there is no device ", Quoted(short_name),
                   "; the devices are ", absl::StrJoin(names, ", ")));
}

}  // namespace nnrt
