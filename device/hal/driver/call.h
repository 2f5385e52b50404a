// The runtime's side of NNRT_Call.
#ifndef NNRT_DEVICE_HAL_DRIVER_CALL_H_
#define NNRT_DEVICE_HAL_DRIVER_CALL_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <string>
#include <utility>

#include "device/hal/stop_token.h"
#include "graph/status.h"
#include "nnrt/driver.h"

namespace nnrt::driver {

// A driver's struct in this release's layout: what it lacks reads as zero.
template <typename Struct>
Struct Upgraded(const Struct* given) {
  Struct upgraded = {};
  if (given != nullptr) {
    std::memcpy(&upgraded, given,
                std::min(given->struct_size, sizeof upgraded));
  }
  return upgraded;
}

// One call of one entry.
class Call : NNRT_Call {
 public:
  // `state` is what Serve hands to the callbacks.
  explicit Call(void* state = nullptr, const StopToken* stop = nullptr);

  // Fails if the entry or a callback did.
  template <typename Args>
  absl::Status Invoke(OH_NN_ReturnCode (*entry)(NNRT_Call*, Args*),
                      Args& args) {
    args.struct_size = sizeof args;
    Guard([&] {
      code_ = entry(this, &args);
      return absl::OkStatus();
    });
    return Result();
  }

  // Whether the entry claims success, and so has made what it was asked to.
  bool entry_succeeded() const { return code_ == OH_NN_SUCCESS; }

  // Runs a callback's `body`, which takes the state and returns a status.
  template <typename State, typename Body>
  static bool Serve(NNRT_Call* call, const Body& body) noexcept {
    Call& self = *static_cast<Call*>(call);
    return self.Guard([&] { return body(*static_cast<State*>(self.state_)); });
  }

 private:
  // No exception may unwind through the driver's C frames, or come from them.
  template <typename Body>
  bool Guard(const Body& body) noexcept {
    absl::Status status;
    try {
      status = body();
    } catch (const std::bad_alloc&) {
      status = absl::ResourceExhaustedError("");  // A message would allocate.
    } catch (...) {
      threw_ = true;
      return false;
    }
    fault_.Update(status);
    return status.ok();
  }

  absl::Status Result() const;

  void* state_;
  const StopToken* stop_;
  int32_t code_ = OH_NN_FAILED;
  std::string reason_;
  absl::Status fault_;
  bool threw_ = false;
};

}  // namespace nnrt::driver

#endif  // NNRT_DEVICE_HAL_DRIVER_CALL_H_
