#include "device/gpu/vulkan/imports.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <algorithm>

#include "graph/buffer.h"

namespace nnrt::gpu {

std::optional<Region> Imports::Find(const NNRT_RunTensor& tensor) {
  // Copying less is as quick as asking about its file.
  constexpr size_t kLeastBytes = 16 << 10;
  const auto page = static_cast<size_t>(getpagesize());
  const size_t alignment = gpu_.adapter().import_alignment;
  struct stat file = {};
  if (alignment == 0 || alignment > page || tensor.fd < 0 ||
      tensor.data_size < kLeastBytes ||
      tensor.fd_offset % kBindingAlignment != 0 ||
      fstat(tensor.fd, &file) != 0) {
    return std::nullopt;
  }
  const size_t begin = tensor.fd_offset / page * page;
  const size_t bytes =
      RoundUp(tensor.fd_offset + tensor.data_size, page) - begin;
  const Key key = {file.st_dev, file.st_ino, begin, bytes};
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
  } else {
    void* const mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                              MAP_SHARED, tensor.fd, static_cast<off_t>(begin));
    if (mapped == MAP_FAILED) return std::nullopt;
    const std::shared_ptr<void> pages(
        mapped, [bytes](void* own) { munmap(own, bytes); });
    if (entries_.size() == capacity_) entries_.pop_back();
    entries_.push_front({key, pages, Memory::Import(gpu_, pages, bytes)});
  }
  const absl::StatusOr<Memory>& memory = entries_.front().memory;
  if (!memory.ok()) return std::nullopt;
  return memory->region().Part(tensor.fd_offset - begin,
                               PaddedSize(tensor.data_size));
}

}  // namespace nnrt::gpu
