#include "device/hal/shared_memory.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <limits>
#include <map>
#include <mutex>
#include <string>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "graph/system_limits.h"

namespace nnrt {

namespace {

constexpr int kReadWrite = PROT_READ | PROT_WRITE;

std::string LastSystemError() { return std::generic_category().message(errno); }

// Null if it fails.
std::byte* MapBytes(size_t length, int protection, int fd, size_t offset = 0) {
  void* data = mmap(nullptr, length, protection,
                    fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd,
                    static_cast<off_t>(offset));
  return data == MAP_FAILED ? nullptr : static_cast<std::byte*>(data);
}

// Puts the mapping `from` in the place of `to` in one step, or else drops it.
bool MoveMapping(std::byte* from, size_t length, std::byte* to) {
  if (mremap(from, length, length, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to) {
    return true;
  }
  munmap(from, length);
  return false;
}

// Apps make outputs far larger than they need, and pages of zeros cost nothing.
void CopyAllButZeros(const std::byte* from, size_t length, std::byte* to) {
  constexpr size_t kPage = 4096;
  static constexpr std::byte kZeros[kPage] = {};
  for (size_t at = 0; at < length; at += kPage) {
    const size_t count = std::min(kPage, length - at);
    if (std::memcmp(from + at, kZeros, count) != 0) {
      std::memcpy(to + at, from + at, count);
    }
  }
}

// Whether the descriptor leaves the app half of those that it may have.
bool IsSpare(int fd) {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
         std::cmp_less(fd, limit.rlim_cur / 2);
}

}  // namespace

// All that changes in it, changes under the Table's lock.
class SharedMemory::Mapping {
 public:
  enum class Kind : uint8_t {
    kPrivate,
    kLent,      // Ours, and only drivers have its descriptor.
    kExported,  // Ours, and the app has it too.
    kForeign,
  };

  Mapping() = default;
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() {
    if (start != nullptr) munmap(start, length());
    if (kind == Kind::kLent || kind == Kind::kExported) close(fd);
  }

  std::byte* data() const { return start + lead; }
  size_t length() const { return std::max<size_t>(lead + size, 1); }
  Region region() const {
    return {id, data(), size, fd, offset, device, inode};
  }

  // Makes private memory kLent. Sets errno if it fails.
  bool Share(bool only_if_spare) {
    const int file = memfd_create("nnrt", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0) return false;
    absl::Cleanup close_file = [file] { close(file); };
    struct stat info {};
    if ((only_if_spare && !IsSpare(file)) || !MayGrowFileTo(length()) ||
        ftruncate(file, static_cast<off_t>(length())) != 0 ||
        fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) != 0 ||
        fstat(file, &info) != 0) {
      return false;
    }
    std::byte* const shared = MapBytes(length(), kReadWrite, file);
    if (shared == nullptr) return false;
    CopyAllButZeros(start, size, shared);
    if (!MoveMapping(shared, length(), start)) return false;
    std::move(close_file).Cancel();
    kind = Kind::kLent;
    fd = file;
    device = info.st_dev;
    inode = info.st_ino;
    return true;
  }

  // The parent takes the copy, since it may write again before the child runs.
  void BeforeFork() {
    if (kind != Kind::kLent) return;
    copy_ = MapBytes(length(), kReadWrite, -1);
    // Reading a hole would fill it. A driver's memory may not tell its holes.
    for (size_t at = 0; copy_ != nullptr && at < size;) {
      const off_t first = lseek(fd, static_cast<off_t>(at), SEEK_DATA);
      if (first < 0 && errno == ENXIO) break;
      const size_t end =
          first < 0 ? size
                    : std::min<size_t>(lseek(fd, first, SEEK_HOLE), size);
      at = std::min<size_t>(std::max<off_t>(first, 0), end);
      std::memcpy(copy_ + at, start + at, end - at);
      at = end;
    }
  }
  void AfterFork(bool in_child) {
    std::byte* const copy = std::exchange(copy_, nullptr);
    if (copy == nullptr) return;
    if (!in_child) {
      munmap(copy, length());
    } else if (MoveMapping(copy, length(), start)) {
      close(std::exchange(fd, -1));
      kind = Kind::kPrivate;
      device = 0;
      inode = id;
    }
  }

  Kind kind = Kind::kPrivate;
  std::byte* start = nullptr;
  size_t lead = 0;  // From the page boundary to `offset`.
  size_t size = 0;
  size_t offset = 0;
  int fd = -1;
  uint64_t id = 0;
  // Runs read these without the lock. Private memory is file `id` of device 0.
  std::atomic<dev_t> device = 0;
  std::atomic<ino_t> inode = 0;

 private:
  std::byte* copy_ = nullptr;
};

// The live mappings, by their first byte.
class SharedMemory::Table {
 public:
  static Table& Get() {
    // Never destroyed: apps free tensors in their own static destructors.
    static Table* const kTable = [] {
      auto* table = new Table;
      pthread_atfork(
          [] {
            Get().mutex.lock();
            for (const auto& entry : Get().by_address) {
              entry.second->BeforeFork();
            }
          },
          [] { Get().AfterFork(false); }, [] { Get().AfterFork(true); });
      return table;
    }();
    return *kTable;
  }

  Mapping* Find(const void* data, size_t size) {
    const auto* first = static_cast<const std::byte*>(data);
    auto after = by_address.upper_bound(first);
    if (after == by_address.begin()) return nullptr;
    Mapping* const mapping = (--after)->second;
    const size_t skipped = reinterpret_cast<uintptr_t>(first) -
                           reinterpret_cast<uintptr_t>(mapping->data());
    return skipped <= mapping->size && size <= mapping->size - skipped
               ? mapping
               : nullptr;
  }

  std::mutex mutex;
  std::map<const std::byte*, Mapping*> by_address;
  uint64_t last_id = 0;

 private:
  void AfterFork(bool in_child) {
    for (const auto& entry : by_address) entry.second->AfterFork(in_child);
    mutex.unlock();
  }
};

bool SharedMemory::Region::HasDescriptor() const {
  struct stat info {};
  return fstat(fd, &info) == 0 && info.st_dev == device && info.st_ino == inode;
}

SharedMemory::SharedMemory(std::unique_ptr<Mapping> mapping)
    : mapping_(std::move(mapping)) {
  Table& table = Table::Get();
  const std::lock_guard lock(table.mutex);
  mapping_->id = ++table.last_id;
  if (mapping_->kind == Mapping::Kind::kPrivate) mapping_->inode = mapping_->id;
  table.by_address[data()] = mapping_.get();
}

SharedMemory::SharedMemory(SharedMemory&& other) noexcept = default;

SharedMemory& SharedMemory::operator=(SharedMemory&& other) noexcept {
  std::swap(mapping_, other.mapping_);
  return *this;
}

SharedMemory::~SharedMemory() {
  if (mapping_ == nullptr) return;
  Table& table = Table::Get();
  const std::lock_guard lock(table.mutex);
  table.by_address.erase(data());
}

std::byte* SharedMemory::data() const { return mapping_->data(); }
size_t SharedMemory::size() const { return mapping_->size; }
size_t SharedMemory::offset() const { return mapping_->offset; }

std::pair<dev_t, ino_t> SharedMemory::file() const {
  return {mapping_->device, mapping_->inode};
}

absl::StatusOr<SharedMemory> SharedMemory::Create(size_t size) {
  auto mapping = std::make_unique<Mapping>();
  mapping->size = size;
  mapping->start = MapBytes(mapping->length(), kReadWrite, -1);
  if (mapping->start != nullptr) return SharedMemory(std::move(mapping));
  return absl::ResourceExhaustedError(absl::StrCat(
      "cannot allocate ", size, " bytes for tensors: ", LastSystemError()));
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
  const std::lock_guard lock(Table::Get().mutex);
  memory.mapping_->kind = Mapping::Kind::kLent;
  return memory;
}

absl::StatusOr<SharedMemory> SharedMemory::Map(int fd, size_t offset,
                                               size_t size, Access access) {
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
  auto mapping = std::make_unique<Mapping>();
  mapping->kind = Mapping::Kind::kForeign;
  mapping->lead = offset % sysconf(_SC_PAGESIZE);
  mapping->size = size;
  mapping->offset = offset;
  mapping->fd = fd;
  mapping->device = info.st_dev;
  mapping->inode = info.st_ino;
  mapping->start = MapBytes(mapping->length(),
                            access == Access::kRead ? PROT_READ : kReadWrite,
                            fd, offset - mapping->lead);
  if (mapping->start == nullptr) return error(LastSystemError());
  return SharedMemory(std::move(mapping));
}

std::optional<SharedMemory::Region> SharedMemory::Find(const void* data,
                                                       size_t size) {
  Table& table = Table::Get();
  const std::lock_guard lock(table.mutex);
  const Mapping* mapping = table.Find(data, size);
  return mapping != nullptr ? std::optional(mapping->region()) : std::nullopt;
}

std::optional<SharedMemory::Region> SharedMemory::Lend(const void* data,
                                                       size_t size) {
  Table& table = Table::Get();
  const std::lock_guard lock(table.mutex);
  Mapping* const mapping = table.Find(data, size);
  if (mapping == nullptr ||
      (mapping->kind == Mapping::Kind::kPrivate && !mapping->Share(true))) {
    return std::nullopt;
  }
  return mapping->region();
}

absl::StatusOr<int> SharedMemory::Export() const {
  const std::lock_guard lock(Table::Get().mutex);
  if (mapping_->kind == Mapping::Kind::kPrivate && !mapping_->Share(false)) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "cannot share ", size(), " bytes of memory: ", LastSystemError()));
  }
  if (mapping_->kind == Mapping::Kind::kLent) {
    mapping_->kind = Mapping::Kind::kExported;
  }
  return mapping_->fd;
}

}  // namespace nnrt
