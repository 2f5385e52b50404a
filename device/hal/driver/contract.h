// What a driver's answers must satisfy. The adapter checks a driver by these,
// and the app checks a host, whose memory the driver can damage.
#ifndef NNRT_DEVICE_HAL_DRIVER_CONTRACT_H_
#define NNRT_DEVICE_HAL_DRIVER_CONTRACT_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "device/hal/device.h"
#include "nnrt/driver.h"

namespace nnrt::driver {

// A driver's text, which may be null or very long, as one printable line.
std::string TextOf(const char* text);

void LogForDriver(int32_t level, const char* text);

// One device of a driver.
struct Listing {
  DeviceInfo info;
  Capabilities capabilities;
  // As in NNRT_DeviceInfo.
  uint32_t flags = 0;
  // Whether the driver has `allocate`.
  bool allocates = false;
};

// Leaves out what depends on the driver's table.
absl::StatusOr<Listing> ListingOf(const NNRT_DeviceInfo& info);

// A model's operands, without data.
struct Interface {
  static Interface Of(const Graph& graph);

  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  // One per input, or none.
  std::vector<DimRange> ranges;
};

// For an interface that a driver described or narrowed.
absl::Status CheckInterface(const Interface& interface);

// The operand of a run that has this shape, without data; or why there is none.
absl::StatusOr<TensorView> InputOfShape(const Interface& interface,
                                        size_t index, Shape shape);
absl::StatusOr<TensorView> OutputOfShape(const Interface& interface,
                                         size_t index, Shape shape);

}  // namespace nnrt::driver

#endif  // NNRT_DEVICE_HAL_DRIVER_CONTRACT_H_
