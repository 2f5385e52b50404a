// The errors whose return codes the OH_NN API fixes.
#ifndef NNRT_FRAMEWORKS_RUNTIME_ERRORS_H_
#define NNRT_FRAMEWORKS_RUNTIME_ERRORS_H_

#include <cstddef>
#include <utility>

#include "graph/status.h"

namespace nnrt {

// OH_NN_OPERATION_FORBIDDEN.
template <typename... Parts>
[[gnu::cold]] absl::Status ForbiddenError(const Parts&... parts) {
  return absl::FailedPreconditionError(absl::StrCat(parts...));
}

// Pins `code`, unless the status has one or reports a lack of memory or time.
inline absl::Status OrReturnCode(absl::Status status, OH_NN_ReturnCode code) {
  if (status.ok() || absl::IsResourceExhausted(status) ||
      absl::IsDeadlineExceeded(status) || PinnedReturnCode(status)) {
    return status;
  }
  return WithReturnCode(std::move(status), code);
}

template <typename T>
absl::StatusOr<T> OrReturnCode(absl::StatusOr<T> result,
                               OH_NN_ReturnCode code) {
  if (result.ok()) return result;
  return OrReturnCode(result.status(), code);
}

// "there is no input 3: the model has 2".
inline absl::Status CheckIndex(const char* noun, size_t index, size_t count) {
  if (index < count) return absl::OkStatus();
  return InvalidError("there is no ", noun, " ", index, ": the model has ",
                      count);
}

// For a number that stands for an enumerator from 0 to `last`.
inline absl::Status CheckEnum(const char* type, int64_t value, int last) {
  if (value >= 0 && value <= last) return absl::OkStatus();
  return InvalidError(value, " is not an ", type);
}

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_ERRORS_H_
