#include "device/hal/shared_memory.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <string>
#include <system_error>

namespace nnrt {

namespace {

std::string LastSystemError() { return std::generic_category().message(errno); }

size_t MappedLength(size_t lead, size_t size) {
  return std::max<size_t>(lead + size, 1);
}

}  // namespace

absl::StatusOr<SharedMemory> SharedMemory::Create(size_t size) {
  const int fd = memfd_create("nnrt", MFD_CLOEXEC);
  const bool sized = fd >= 0 && ftruncate(fd, static_cast<off_t>(size)) == 0;
  absl::StatusOr<SharedMemory> memory =
      sized ? Map(fd, 0, size) : InvalidError(LastSystemError());
  if (memory.ok()) {
    memory->state_.owns_fd = true;
    return memory;
  }
  if (fd >= 0) close(fd);
  return absl::ResourceExhaustedError(
      absl::StrCat("cannot allocate ", size,
                   " bytes of shared memory: ", memory.status().message()));
}

absl::StatusOr<SharedMemory> SharedMemory::Map(int fd, size_t offset,
                                               size_t size) {
  const auto error = [fd](absl::string_view cause) {
    return InvalidError("cannot map file descriptor ", fd, ": ", cause);
  };
  struct stat info {};
  if (fstat(fd, &info) != 0) return error(LastSystemError());
  // Touching a page past the end of a file would kill the app.
  const size_t length =
      S_ISREG(info.st_mode) ? info.st_size : std::numeric_limits<off_t>::max();
  if (offset > length || size > length - offset) {
    return error(absl::StrCat("it holds ", length, " bytes, and ", size,
                              " are wanted from offset ", offset));
  }
  const size_t lead = offset % sysconf(_SC_PAGESIZE);
  void* mapping =
      mmap(nullptr, MappedLength(lead, size), PROT_READ | PROT_WRITE,
           MAP_SHARED, fd, static_cast<off_t>(offset - lead));
  if (mapping == MAP_FAILED) return error(LastSystemError());
  return SharedMemory({.mapping = static_cast<std::byte*>(mapping),
                       .lead = lead,
                       .size = size,
                       .offset = offset,
                       .fd = fd,
                       .device = info.st_dev,
                       .inode = info.st_ino});
}

SharedMemory::~SharedMemory() {
  if (state_.mapping != nullptr) {
    munmap(state_.mapping, MappedLength(state_.lead, state_.size));
  }
  if (state_.owns_fd) close(state_.fd);
}

bool SharedMemory::Overlaps(const SharedMemory& other) const {
  return state_.inode == other.state_.inode &&
         state_.device == other.state_.device &&
         offset() < other.offset() + other.size() &&
         other.offset() < offset() + size();
}

}  // namespace nnrt
