#include "device/hal/driver/call.h"

#include "device/hal/driver/contract.h"

namespace nnrt::driver {

Call::Call(void* state, const StopToken* stop)
    : NNRT_Call{.struct_size = sizeof(NNRT_Call)}, state_(state), stop_(stop) {
  fail = [](NNRT_Call* call, OH_NN_ReturnCode code, const char* text) {
    Call& self = *static_cast<Call*>(call);
    self.Guard([&] {
      self.reason_ = TextOf(text);
      return absl::OkStatus();
    });
    return code;
  };
  log = [](NNRT_Call* call, int32_t level, const char* text) {
    static_cast<Call*>(call)->Guard([&] {
      LogForDriver(level, text);
      return absl::OkStatus();
    });
  };
  should_stop = [](NNRT_Call* call) {
    const StopToken* token = static_cast<Call*>(call)->stop_;
    return token != nullptr && token->stopped();
  };
}

absl::Status Call::Result() const {
  if (threw_) return absl::InternalError("the driver threw an exception");
  if (absl::IsResourceExhausted(fault_)) return fault_;
  if (!fault_.ok()) {
    return absl::InternalError(
        absl::StrCat("the driver is at fault: ", fault_.message()));
  }
  if (entry_succeeded()) return absl::OkStatus();
  if (stop_ != nullptr) NNRT_RETURN_IF_ERROR(stop_->Check());
  const std::string text =
      reason_.empty() ? absl::StrCat("the driver failed with code ", code_)
                      : reason_;
  switch (code_) {
    case OH_NN_INVALID_PARAMETER:
      return absl::InvalidArgumentError(text);
    case OH_NN_MEMORY_ERROR:
      return absl::ResourceExhaustedError(text);
    case OH_NN_TIMEOUT:
      return absl::DeadlineExceededError(text);
    case OH_NN_UNSUPPORTED:
      return absl::UnimplementedError(text);
    default:
      return absl::InternalError(text);
  }
}

}  // namespace nnrt::driver
