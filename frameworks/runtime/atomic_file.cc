#include "frameworks/runtime/atomic_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "graph/system_limits.h"

namespace nnrt {

namespace {

std::atomic<uint64_t> next_draft = 0;

// Creates a new file beside `path`, and stores its name in `draft`.
std::FILE* OpenDraft(const std::string& path, std::string& draft) {
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  std::FILE* file = nullptr;
  do {
    draft = absl::StrCat(folder, ".nnrt-", getpid(), "-", next_draft++, ".tmp");
    file = std::fopen(draft.c_str(), "wxe");
  } while (file == nullptr && errno == EEXIST);
  return file;
}

// Sets errno if it fails.
bool Fill(std::FILE* file, absl::Span<const Buffer> pieces) {
  size_t size = 0;
  for (const Buffer& piece : pieces) size += piece.size();
  if (!MayGrowFileTo(size)) return false;
  for (const Buffer& piece : pieces) {
    if (piece.size() != 0 &&
        std::fwrite(piece.data(), piece.size(), 1, file) != 1) {
      return false;
    }
  }
  return std::fflush(file) == 0 && fsync(fileno(file)) == 0;
}

}  // namespace

absl::Status WriteFileAtomically(const std::string& path,
                                 absl::Span<const Buffer> pieces) {
  const auto message = [&](absl::string_view cause) {
    return absl::StrCat("cannot write ", Quoted(path), ": ", cause);
  };
  const auto system_message = [&] {
    return message(std::generic_category().message(errno));
  };
  // Renaming would replace a device or a pipe rather than write to it.
  if (struct stat info{};
      stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode)) {
    return absl::NotFoundError(message("not a regular file"));
  }
  std::string draft;
  std::FILE* const file = OpenDraft(path, draft);
  if (file == nullptr) return absl::NotFoundError(system_message());
  const absl::Cleanup close_file = [file] { std::fclose(file); };
  absl::Cleanup remove_draft = [&draft] { unlink(draft.c_str()); };
  if (!Fill(file, pieces)) return absl::DataLossError(system_message());
  if (std::rename(draft.c_str(), path.c_str()) != 0) {
    return absl::NotFoundError(system_message());
  }
  std::move(remove_draft).Cancel();
  return absl::OkStatus();
}

}  // namespace nnrt
