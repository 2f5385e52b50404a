#include "graph/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <new>

#include "graph/sanitizer.h"
#include "graph/system_limits.h"

namespace nnrt {
namespace {

struct FileUnmapper {
  void operator()(void* data) const { munmap(data, size); }

  size_t size;
};

struct Deferral : FileUnmapper {
  std::function<absl::Status(std::byte*)> fill;
};

}  // namespace

// Large blocks come straight from the kernel, so that freeing one returns it,
// and on huge pages, which spare weights and arenas most TLB misses.
std::byte* Block::Map(size_t bytes) {
  const size_t slack = bytes >= kHugePage ? kHugePage : 0;
  void* mapped = mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  auto* data = static_cast<std::byte*>(mapped);
  if (slack == 0) return data;
  const size_t lead = -reinterpret_cast<uintptr_t>(mapped) % kHugePage;
  data += lead;
  if (lead != 0) munmap(mapped, lead);
  munmap(data + bytes, kHugePage - lead);
  madvise(data, bytes, MADV_HUGEPAGE);
  return data;
}

Block::~Block() {
  if (data_ == nullptr) return;
  ReturnMemory(capacity_);
  if (is_mapped_) {
    munmap(data_, capacity_);
  } else {
    ::operator delete (data_, std::align_val_t{kAlignment});
  }
}

absl::StatusOr<Block> Block::ForWeights(size_t bytes) {
  Block block;
  NNRT_RETURN_IF_ERROR(block.Grow(bytes, kLeastPaged));
  return block;
}

absl::StatusOr<Block> Block::WithGaps(size_t bytes) {
  NNRT_ASSIGN_OR_RETURN(Block block, ForWeights(bytes));
  if (block.is_mapped_) madvise(block.data_, block.capacity_, MADV_NOHUGEPAGE);
  return block;
}

absl::Status Block::Grow(size_t bytes, size_t least_mapped) {
  *this = Block();
  const size_t size =
      RoundUp(std::max<size_t>(bytes, 1), kAllocateApart ? 1 : kAlignment);
  if (bytes <= std::numeric_limits<size_t>::max() / 2) {
    is_mapped_ = size >= least_mapped && !kAllocateApart;
    const size_t capacity =
        is_mapped_ ? RoundUp(size, sysconf(_SC_PAGESIZE)) : size;
    NNRT_RETURN_IF_ERROR(ClaimMemory(capacity));
    data_ = is_mapped_
                ? Map(capacity)
                : static_cast<std::byte*>(::operator new (
                      capacity, std::align_val_t{kAlignment}, std::nothrow));
    if (data_ != nullptr) {
      capacity_ = capacity;
      return absl::OkStatus();
    }
    ReturnMemory(capacity);
  }
  return absl::ResourceExhaustedError(
      absl::StrCat("out of memory: cannot allocate ", bytes, " bytes"));
}

Buffer::Buffer(Block block, size_t size) : data_(block.data()), size_(size) {
  owner_ = std::make_shared<Block>(std::move(block));
}

absl::StatusOr<Buffer> Buffer::CopyOf(const void* data, size_t size) {
  Block block;
  NNRT_RETURN_IF_ERROR(block.Reserve(size));
  if (size != 0) std::memcpy(block.data(), data, size);
  return Buffer(std::move(block), size);
}

absl::StatusOr<Buffer> Buffer::Map(int fd, size_t size) {
  void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fd, 0);
  if (data == MAP_FAILED) {
    return absl::ResourceExhaustedError(
        absl::StrCat("out of memory: cannot map ", size, " bytes"));
  }
  return Buffer(std::shared_ptr<void>(data, FileUnmapper{size}), data, size);
}

absl::StatusOr<Buffer> Buffer::Deferred(
    size_t size, std::function<absl::Status(std::byte*)> fill) {
  void* data =
      mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) {
    return absl::ResourceExhaustedError(
        absl::StrCat("out of memory: cannot reserve ", size, " bytes"));
  }
  return Buffer(std::shared_ptr<void>(data, Deferral{{size}, std::move(fill)}),
                data, size);
}

bool Buffer::is_deferred() const {
  return std::get_deleter<Deferral>(owner_) != nullptr;
}

absl::Status Buffer::Fill(std::byte* to) const {
  return std::get_deleter<Deferral>(owner_)->fill(to);
}

absl::StatusOr<Buffer> Buffer::Load() const {
  if (!is_deferred()) return *this;
  NNRT_ASSIGN_OR_RETURN(Block block, Block::ForWeights(size_));
  NNRT_RETURN_IF_ERROR(Fill(block.data()));
  return Buffer(std::move(block), size_);
}

void Buffer::ReleasePages() const {
  if (std::get_deleter<FileUnmapper>(owner_) == nullptr) return;
  const size_t lead =
      reinterpret_cast<uintptr_t>(data_) % sysconf(_SC_PAGESIZE);
  madvise(const_cast<std::byte*>(data_ - lead), lead + size_, MADV_DONTNEED);
}

}  // namespace nnrt
