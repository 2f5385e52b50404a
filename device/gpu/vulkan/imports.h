#ifndef NNRT_DEVICE_GPU_VULKAN_IMPORTS_H_
#define NNRT_DEVICE_GPU_VULKAN_IMPORTS_H_

#include <sys/types.h>
#include <list>
#include <optional>
#include <tuple>

#include "device/gpu/vulkan/memory.h"
#include "nnrt/driver.h"

namespace nnrt::gpu {

// The app's tensors that an executor has used last, as the device's memory.
class Imports {
 public:
  // A run's own must all stay, so `capacity` is at least their number.
  Imports(const Gpu& gpu, size_t capacity) : gpu_(gpu), capacity_(capacity) {}

  // None if the tensor must be copied.
  std::optional<Region> Find(const NNRT_RunTensor& tensor);

 private:
  // The file, and a range of it. An import's own mapping keeps its inode taken.
  using Key = std::tuple<dev_t, ino_t, size_t, size_t>;
  struct Entry {
    Key key;
    std::shared_ptr<void> pages;
    absl::StatusOr<Memory> memory;
  };

  const Gpu& gpu_;
  size_t capacity_;
  // The one used last comes first.
  std::list<Entry> entries_;
};

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_VULKAN_IMPORTS_H_
