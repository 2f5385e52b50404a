// OpenVINO reports by exceptions, so this driver does too. Its entries turn
// them into return codes.
#ifndef NNRT_DEVICE_NPU_OPENVINO_ERROR_H_
#define NNRT_DEVICE_NPU_OPENVINO_ERROR_H_

#include <stdexcept>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "graph/status.h"
#include "neural_network_runtime/neural_network_runtime_type.h"

namespace nnrt::openvino {

class Error : public std::runtime_error {
 public:
  Error(OH_NN_ReturnCode code, const std::string& text)
      : std::runtime_error(text), code_(code) {}

  OH_NN_ReturnCode code() const { return code_; }

 private:
  OH_NN_ReturnCode code_;
};

// The exception that is being handled, whatever its type.
Error CurrentError();

// For what is valid, but has no faithful translation.
template <typename... Parts>
[[noreturn]] void Refuse(const Parts&... parts) {
  throw Error(OH_NN_UNSUPPORTED, absl::StrCat(parts...));
}

// For shapes and values that break an operator's rules.
template <typename... Parts>
void Require(bool condition, const Parts&... parts) {
  if (!condition) throw Error(OH_NN_INVALID_PARAMETER, absl::StrCat(parts...));
}

// Throws the runtime's own failures.
void Check(const absl::Status& status);

template <typename T>
T Checked(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

}  // namespace nnrt::openvino

#endif  // NNRT_DEVICE_NPU_OPENVINO_ERROR_H_
