#include "graph/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace nnrt {

namespace {

thread_local ReadLog* current_log = nullptr;

absl::Status FileError(const std::string& path, absl::string_view cause) {
  return absl::NotFoundError(
      absl::StrCat("cannot read ", Quoted(path), ": ", cause));
}

absl::Status SystemError(const std::string& path) {
  return FileError(path, std::generic_category().message(errno));
}

}  // namespace

bool FileFacts::IsUnchanged(const struct stat& now) const {
  return IsSameFile(now) && now.st_size == status.st_size &&
         now.st_mtim.tv_sec == status.st_mtim.tv_sec &&
         now.st_mtim.tv_nsec == status.st_mtim.tv_nsec;
}

absl::Status ChangedError(const std::string& path) {
  return FileError(path, "it has been overwritten since it was opened");
}

struct File::Opened {
  Opened() = default;
  Opened(const Opened&) = delete;
  Opened& operator=(const Opened&) = delete;
  ~Opened() { Close(); }

  absl::Status Open(const std::string& path) {
    facts.path = path;
    // O_NONBLOCK keeps a named pipe from hanging the call.
    fd = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &facts.status) != 0) return SystemError(path);
    const mode_t mode = facts.status.st_mode;
    if (S_ISDIR(mode)) return FileError(path, "it is a directory");
    if (!S_ISREG(mode)) return FileError(path, "not a regular file");
    return absl::OkStatus();
  }
  void Close() {
    if (fd >= 0) close(std::exchange(fd, -1));
  }

  int fd = -1;
  FileFacts facts;
};

absl::StatusOr<File> File::Open(const std::string& path) {
  const auto opened = std::make_shared<Opened>();
  NNRT_RETURN_IF_ERROR(opened->Open(path));
  for (ReadLog* log = current_log; log != nullptr; log = log->outer_) {
    log->files_.push_back(opened->facts);
  }
  File file;
  file.size_ = opened->facts.status.st_size;
  file.opened_ = opened;
  // Descriptors are scarcer than this much memory.
  if (file.size_ <= kPiece) {
    NNRT_ASSIGN_OR_RETURN(file.bytes_, file.Read(0, file.size_));
    opened->Close();
  }
  return file;
}

const FileFacts* File::facts() const {
  return opened_ != nullptr ? &opened_->facts : nullptr;
}

absl::Status File::ReadInto(size_t offset, size_t size, void* to) const {
  if (size == 0) return absl::OkStatus();
  if (bytes_.has_value()) {
    std::memcpy(to, bytes_.data() + offset, size);
    return absl::OkStatus();
  }
  const std::string& path = opened_->facts.path;
  for (size_t done = 0; done < size;) {
    std::byte* const piece = static_cast<std::byte*>(to) + done;
    const ssize_t count =
        pread(opened_->fd, piece, std::min(size - done, kPiece),
              static_cast<off_t>(offset + done));
    if (count == 0) return ChangedError(path);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return SystemError(path);
    done += count;
    for (ReadLog* log = current_log; log != nullptr; log = log->outer_) {
      if (log->detail_ != ReadLog::kContents) continue;
      log->hash_ = XXH3_64bits_withSeed(piece, count, log->hash_);
    }
  }
  struct stat now {};
  if (fstat(opened_->fd, &now) != 0) return SystemError(path);
  return opened_->facts.IsUnchanged(now) ? absl::OkStatus()
                                         : ChangedError(path);
}

absl::StatusOr<Buffer> File::Read(size_t offset, size_t size) const {
  if (bytes_.has_value()) return bytes_.Slice(offset, size);
  NNRT_ASSIGN_OR_RETURN(Block block, Block::ForWeights(size));
  NNRT_RETURN_IF_ERROR(ReadInto(offset, size, block.data()));
  return Buffer(std::move(block), size);
}

absl::Status File::Scan(size_t size,
                        absl::FunctionRef<void(const Buffer&)> visit) const {
  // Of a mapped cache, a run reads the packed weights and never their
  // originals, so the whole must not stay resident.
  constexpr size_t kMappedPiece = size_t{8} << 20;
  const size_t most = bytes_.has_value() ? kMappedPiece : kPiece;
  Block block;
  for (size_t done = 0; done < size; done += most) {
    const size_t count = std::min(most, size - done);
    if (bytes_.has_value()) {
      visit(bytes_.Slice(done, count));
      if (size > most) bytes_.Slice(done, count).ReleasePages();
      continue;
    }
    NNRT_RETURN_IF_ERROR(block.Reserve(count));
    NNRT_RETURN_IF_ERROR(ReadInto(done, count, block.data()));
    visit({nullptr, block.data(), count});
  }
  return absl::OkStatus();
}

absl::StatusOr<Buffer> ReadFile(const std::string& path) {
  NNRT_ASSIGN_OR_RETURN(const File file, File::Open(path));
  return file.Read(0, file.size());
}

absl::StatusOr<Buffer> MapOwnFile(const std::string& path) {
  File::Opened opened;
  NNRT_RETURN_IF_ERROR(opened.Open(path));
  const size_t size = opened.facts.status.st_size;
  return size == 0 ? Buffer::CopyOf(nullptr, 0) : Buffer::Map(opened.fd, size);
}

ReadLog::ReadLog(Detail detail)
    : outer_(std::exchange(current_log, this)), detail_(detail) {}

ReadLog::~ReadLog() { current_log = outer_; }

const ReadLog* ReadLog::Current() { return current_log; }

absl::Status CheckSpares(const std::string& output,
                         const std::vector<FileFacts>& inputs) {
  struct stat target {};
  if (stat(output.c_str(), &target) != 0 ||
      std::ranges::none_of(inputs, [&](const FileFacts& input) {
        return input.IsSameFile(target);
      })) {
    return absl::OkStatus();
  }
  return InvalidError("the output ", Quoted(output), " would replace an input");
}

}  // namespace nnrt
