// File descriptors, and constant bytes that cross between processes in one.
#ifndef NNRT_DEVICE_HAL_ISOLATION_DESCRIPTOR_H_
#define NNRT_DEVICE_HAL_ISOLATION_DESCRIPTOR_H_

#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "graph/buffer.h"

namespace nnrt::driver {

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.Release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }
  int Release() { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

using Descriptors = std::vector<Descriptor>;

// kResourceExhausted: "cannot <action>: <what errno says>".
absl::Status ResourceError(const char* action);

// A file in memory that holds the pieces, and that nobody can change.
absl::StatusOr<Descriptor> WriteSealedFile(absl::Span<const Buffer> pieces);

// Maps what WriteSealedFile made, and refuses any other file: one that its
// sender can change could fault a reader, or differ from what was checked.
absl::StatusOr<Buffer> MapSealedFile(const Descriptor& file);

}  // namespace nnrt::driver

#endif  // NNRT_DEVICE_HAL_ISOLATION_DESCRIPTOR_H_
