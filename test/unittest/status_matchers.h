#ifndef NNRT_TEST_UNITTEST_STATUS_MATCHERS_H_
#define NNRT_TEST_UNITTEST_STATUS_MATCHERS_H_

#include <gmock/gmock.h>

#include <string>

#include "graph/status.h"

namespace nnrt {

inline const absl::Status& StatusOf(const absl::Status& status) {
  return status;
}
template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

MATCHER(IsOk, "is OK") {
  *result_listener << StatusOf(arg);
  return StatusOf(arg).ok();
}

MATCHER_P(FailsWith, text,
          "fails with a message that has " + ::testing::PrintToString(text)) {
  *result_listener << StatusOf(arg);
  return !StatusOf(arg).ok() &&
         std::string(StatusOf(arg).message()).find(text) != std::string::npos;
}

}  // namespace nnrt

#endif  // NNRT_TEST_UNITTEST_STATUS_MATCHERS_H_
