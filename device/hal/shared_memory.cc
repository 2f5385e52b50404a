#include "device/hal/shared_memory.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <map>
#include <mutex>
#include <string>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "graph/system_limits.h"

namespace nnrt {

namespace {

std::string LastSystemError() { return std::generic_category().message(errno); }

size_t MappedLength(size_t lead, size_t size) {
  return std::max<size_t>(lead + size, 1);
}

// The live mappings, by their first byte.
struct Regions {
  std::mutex mutex;
  std::map<const std::byte*, SharedMemory::Region> by_address;
  uint64_t last_id = 0;
};

Regions& AllRegions() {
  // Never destroyed: apps free tensors in their own static destructors.
  static Regions* const kRegions = [] {
    auto* regions = new Regions;
    const auto unlock = [] { AllRegions().mutex.unlock(); };
    pthread_atfork([] { AllRegions().mutex.lock(); }, unlock, unlock);
    return regions;
  }();
  return *kRegions;
}

}  // namespace

bool SharedMemory::Region::HasDescriptor() const {
  struct stat info {};
  return fstat(fd, &info) == 0 && info.st_dev == device && info.st_ino == inode;
}

absl::StatusOr<SharedMemory> SharedMemory::Create(size_t size) {
  const int fd = memfd_create("nnrt", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  const bool sized = fd >= 0 && MayGrowFileTo(size) &&
                     ftruncate(fd, static_cast<off_t>(size)) == 0;
  const int error = errno;
  if (!sized && fd >= 0) close(fd);
  absl::StatusOr<SharedMemory> memory =
      sized ? Adopt(fd, size)
            : InvalidError(std::generic_category().message(error));
  if (memory.ok()) return memory;
  return absl::ResourceExhaustedError(
      absl::StrCat("cannot allocate ", size,
                   " bytes of shared memory: ", memory.status().message()));
}

absl::StatusOr<SharedMemory> SharedMemory::Adopt(int fd, size_t size) {
  absl::Cleanup close_fd = [fd] { close(fd); };
  // Touching a page past the end of a file would kill the app.
  fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK);
  const int seals = fcntl(fd, F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0) {
    // A dma-buf has a fixed size, which it tells this way.
    struct stat info {};
    if (fstat(fd, &info) != 0 || S_ISREG(info.st_mode) ||
        std::cmp_less(lseek(fd, 0, SEEK_END), size)) {
      return InvalidError("the memory is too small, or may shrink");
    }
  }
  NNRT_ASSIGN_OR_RETURN(SharedMemory memory, Map(fd, 0, size));
  std::move(close_fd).Cancel();
  memory.state_.owns_fd = true;
  return memory;
}

absl::StatusOr<SharedMemory> SharedMemory::Map(int fd, size_t offset,
                                               size_t size, Access access) {
  Regions& regions = AllRegions();
  const auto error = [fd](absl::string_view cause) {
    return InvalidError("cannot map file descriptor ", fd, ": ", cause);
  };
  struct stat info {};
  if (fstat(fd, &info) != 0) return error(LastSystemError());
  const size_t length =
      S_ISREG(info.st_mode) ? info.st_size : std::numeric_limits<off_t>::max();
  if (offset > length || size > length - offset) {
    return error(absl::StrCat("it holds ", length, " bytes, and ", size,
                              " are wanted from offset ", offset));
  }
  const size_t lead = offset % sysconf(_SC_PAGESIZE);
  void* mapping =
      mmap(nullptr, MappedLength(lead, size),
           access == Access::kRead ? PROT_READ : PROT_READ | PROT_WRITE,
           MAP_SHARED, fd, static_cast<off_t>(offset - lead));
  if (mapping == MAP_FAILED) return error(LastSystemError());
  SharedMemory memory({.mapping = static_cast<std::byte*>(mapping),
                       .lead = lead,
                       .size = size,
                       .offset = offset,
                       .fd = fd,
                       .device = info.st_dev,
                       .inode = info.st_ino});
  const std::lock_guard lock(regions.mutex);
  regions.by_address[memory.data()] = {
      ++regions.last_id, memory.data(), size, fd, offset,
      info.st_dev,       info.st_ino};
  return memory;
}

std::optional<SharedMemory::Region> SharedMemory::Find(const void* data,
                                                       size_t size) {
  const auto* first = static_cast<const std::byte*>(data);
  Regions& regions = AllRegions();
  const std::lock_guard lock(regions.mutex);
  auto after = regions.by_address.upper_bound(first);
  if (after == regions.by_address.begin()) return std::nullopt;
  const Region& region = (--after)->second;
  const size_t skipped = reinterpret_cast<uintptr_t>(first) -
                         reinterpret_cast<uintptr_t>(region.data);
  if (skipped > region.size || size > region.size - skipped) {
    return std::nullopt;
  }
  return region;
}

SharedMemory::~SharedMemory() {
  if (state_.mapping != nullptr) {
    Regions& regions = AllRegions();
    {
      const std::lock_guard lock(regions.mutex);
      regions.by_address.erase(data());
    }
    munmap(state_.mapping, MappedLength(state_.lead, state_.size));
  }
  if (state_.owns_fd) close(state_.fd);
}

}  // namespace nnrt
