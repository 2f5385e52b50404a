// The runtime's types to and from the messages of driver_host.proto. The Read
// functions trust nothing, and need no process.
#ifndef NNRT_DEVICE_HAL_ISOLATION_MESSAGES_H_
#define NNRT_DEVICE_HAL_ISOLATION_MESSAGES_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "device/hal/driver/contract.h"
#include "device/hal/isolation/descriptor.h"
#include "interfaces/proto/driver_host.pb.h"

namespace nnrt::driver {

void Write(const CompileOptions& options, wire::Options& out);
absl::StatusOr<CompileOptions> ReadOptions(const wire::Options& in);

// The status never comes back as kUnavailable, which means that a host died.
void Write(const absl::Status& status, wire::Reply& out);
absl::Status ReadStatus(const wire::Reply& in);

// Passes the host's log lines on to the app's log.
void ReplayLog(const wire::Reply& in);

void Write(const Listing& listing, wire::Device& out);
absl::StatusOr<std::vector<Listing>> ReadListings(const wire::Reply& in);

absl::StatusOr<std::vector<absl::Status>> ReadSupport(const wire::Reply& in,
                                                      size_t nodes);

// The app knows the operands of a model that is not `offline`.
void Write(const Interface& interface, bool offline, wire::Model& out);
// Adds the ranges and, if `interface` has no operands, those too.
absl::StatusOr<Interface> ReadInterface(const wire::Model& in,
                                        Interface interface);

absl::StatusOr<Shape> ReadShape(absl::Span<const int64_t> dims);

// The elements of a tensor like `like`, from the one file of a message.
absl::StatusOr<Buffer> MapValue(const Descriptors& files,
                                const TensorView& like);

// Where the host was told to put an output.
struct OutputRoom {
  const std::byte* data = nullptr;
  size_t capacity = 0;
  // It stays in the host.
  bool is_state = false;
};

// Claims each output and, unless the result is in place, fills it from its room
// or its file.
absl::Status ReadResults(const wire::Reply& in, const Descriptors& files,
                         const Interface& interface,
                         absl::Span<const OutputRoom> rooms,
                         absl::Span<OutputBuffer> outputs);

}  // namespace nnrt::driver

#endif  // NNRT_DEVICE_HAL_ISOLATION_MESSAGES_H_
