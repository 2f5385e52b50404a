// Messages for the app's log callback and, if NNRT_LOG is set, for stderr.
#ifndef NNRT_DEVICE_HAL_LOG_H_
#define NNRT_DEVICE_HAL_LOG_H_

#include "absl/strings/str_cat.h"
#include "nnrt/extensions.h"

namespace nnrt {

void SetLogCallback(NNRT_LogCallback callback, void* user_data);

void LogMessage(NNRT_LogLevel level, const char* message);

template <typename... Parts>
void Log(NNRT_LogLevel level, const Parts&... parts) {
  LogMessage(level, absl::StrCat(parts...).c_str());
}

}  // namespace nnrt

#endif  // NNRT_DEVICE_HAL_LOG_H_
