#ifndef NNRT_DEVICE_HAL_SHARED_MEMORY_H_
#define NNRT_DEVICE_HAL_SHARED_MEMORY_H_

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "graph/status.h"

namespace nnrt {

// A mapping of a file descriptor, which another process can map too. A run on a
// driver copies no tensor that lies in one.
class SharedMemory {
 public:
  enum class Access : uint8_t { kRead, kReadWrite };

  // What another process needs to map the same bytes.
  struct Region {
    // No other mapping of this process ever has the same.
    uint64_t id = 0;
    const std::byte* data = nullptr;
    size_t size = 0;
    // A caller of Map may have closed it since: see HasDescriptor.
    int fd = -1;
    size_t offset = 0;
    dev_t device = 0;
    ino_t inode = 0;

    bool HasDescriptor() const;
  };

  // New, zeroed memory with a descriptor of its own, which cannot shrink.
  static absl::StatusOr<SharedMemory> Create(size_t size);
  // Bytes [offset, offset + size) of `fd`, which stays the caller's.
  static absl::StatusOr<SharedMemory> Map(int fd, size_t offset, size_t size,
                                          Access access = Access::kReadWrite);
  // Map for a descriptor from a driver, which it owns and closes. Fails unless
  // the file can be kept from shrinking.
  static absl::StatusOr<SharedMemory> Adopt(int fd, size_t size);

  // The live mapping that holds all of these bytes.
  static std::optional<Region> Find(const void* data, size_t size);

  SharedMemory(SharedMemory&& other) noexcept
      : state_(std::exchange(other.state_, {})) {}
  SharedMemory& operator=(SharedMemory&& other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~SharedMemory();

  std::byte* data() const { return state_.mapping + state_.lead; }
  size_t size() const { return state_.size; }
  int fd() const { return state_.fd; }
  size_t offset() const { return state_.offset; }
  // The same for all mappings of one file, whatever their descriptors.
  std::pair<dev_t, ino_t> file() const { return {state_.device, state_.inode}; }

 private:
  struct State {
    std::byte* mapping = nullptr;
    size_t lead = 0;  // From the page boundary to `offset`.
    size_t size = 0;
    size_t offset = 0;
    int fd = -1;
    bool owns_fd = false;
    dev_t device = 0;
    ino_t inode = 0;
  };

  explicit SharedMemory(const State& state) : state_(state) {}

  State state_;
};

}  // namespace nnrt

#endif  // NNRT_DEVICE_HAL_SHARED_MEMORY_H_
