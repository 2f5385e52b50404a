#include "frameworks/runtime/devices.h"

#include <cstdlib>

#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"
#include "device/hal/log.h"
#include "tools/nnrt/commands.h"
#include "tools/nnrt/console.h"
#include "tools/nnrt/json.h"

namespace nnrt::cli {

absl::Status DevicesCommand(const Options& options) {
  // Here one looks for a driver that was skipped. NNRT_LOG prints by itself.
  if (absl::NullSafeStringView(std::getenv("NNRT_LOG")).empty()) {
    SetLogCallback(
        [](void*, NNRT_LogLevel level, const char* message) {
          if (level == NNRT_LOG_WARNING) Note(message);
        },
        nullptr);
  }
  NNRT_RETURN_IF_ERROR(Devices().FindById(0).status());
  if (options.json) {
    PrintLine(ToJson(Devices().listed()));
    return absl::OkStatus();
  }
  for (const RegisteredDevice& device : Devices().listed()) {
    const DeviceInfo& info = device.info;
    PrintLine(Printable(absl::StrFormat("%-14s %-12s %s", info.short_name,
                                        DeviceTypeName(info.type),
                                        info.description)));
  }
  return absl::OkStatus();
}

}  // namespace nnrt::cli
