#include "device/hal/isolation/descriptor.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <memory>
#include <system_error>

namespace nnrt::driver {

namespace {

constexpr int kSeals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE;

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

absl::Status ResourceError(const char* action) {
  return absl::ResourceExhaustedError(absl::StrCat(
      "cannot ", action, ": ", std::generic_category().message(errno)));
}

absl::StatusOr<Descriptor> WriteSealedFile(absl::Span<const Buffer> pieces) {
  Descriptor file(memfd_create("nnrt", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (file.get() < 0) return ResourceError("make a file in memory");
  for (const Buffer& piece : pieces) {
    for (size_t done = 0; done < piece.size();) {
      const ssize_t count =
          write(file.get(), piece.data() + done, piece.size() - done);
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) return ResourceError("write a file in memory");
      done += count;
    }
  }
  if (fcntl(file.get(), F_ADD_SEALS, kSeals) != 0) {
    return ResourceError("seal a file in memory");
  }
  return file;
}

absl::StatusOr<Buffer> MapSealedFile(const Descriptor& file) {
  const int seals = fcntl(file.get(), F_GET_SEALS);
  struct stat info {};
  if (seals < 0 || (seals & kSeals) != kSeals ||
      fstat(file.get(), &info) != 0) {
    return InvalidError("a file is not sealed");
  }
  const size_t size = info.st_size;
  if (size == 0) return Buffer::CopyOf("", 0);
  // A terabyte of holes costs its sender nothing.
  const off_t hole = lseek(file.get(), 0, SEEK_HOLE);
  if (hole >= 0 && hole < info.st_size) return InvalidError("a file has holes");
  void* mapping = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (mapping == MAP_FAILED) return ResourceError("map a file in memory");
  return Buffer(std::shared_ptr<void>(
                    mapping, [size](void* data) { munmap(data, size); }),
                mapping, size);
}

}  // namespace nnrt::driver
