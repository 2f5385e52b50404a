#include "frameworks/runtime/atomic_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "device/hal/isolation/descriptor.h"
#include "graph/system_limits.h"

namespace nnrt {

namespace {

using driver::Descriptor;

constexpr mode_t kPermissions = S_IRWXU | S_IRWXG | S_IRWXO;
constexpr char kAccessList[] = "system.posix_acl_access";

std::atomic<uint64_t> next_draft = 0;

// A draft is locked for as long as its writer lives.
void RemoveAbandonedDrafts(const std::string& folder) {
  DIR* const listing = opendir(folder.c_str());
  if (listing == nullptr) return;
  const absl::Cleanup close_listing = [listing] { closedir(listing); };
  while (const dirent* entry = readdir(listing)) {
    if (fnmatch(".nnrt-[0-9]*-[0-9]*.tmp", entry->d_name, 0) != 0) continue;
    const Descriptor draft(
        openat(dirfd(listing), entry->d_name,
               O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW));
    if (flock(draft.get(), LOCK_SH | LOCK_NB) == 0) {
      unlinkat(dirfd(listing), entry->d_name, 0);
    }
  }
}

// Creates a new file in `folder`, and stores its name in `path`.
Descriptor OpenDraft(const std::string& folder, mode_t mode,
                     std::string& path) {
  for (;;) {
    path = absl::StrCat(folder, ".nnrt-", getpid(), "-", next_draft++, ".tmp");
    Descriptor draft(
        open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (draft.get() < 0) {
      if (errno == EEXIST) continue;
      return draft;
    }
    // Until it is locked, another writer may take it for abandoned.
    if (flock(draft.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      continue;
    }
    if (access(path.c_str(), F_OK) == 0) return draft;
  }
}

// Gives false if the group that the mode speaks of could not be kept.
bool CopyOwners(const std::string& path, const struct stat& old, int draft) {
  if (fchown(draft, old.st_uid, old.st_gid) != 0 &&
      fchown(draft, -1, old.st_gid) != 0) {
    return false;
  }
  char list[4096];
  const ssize_t size = getxattr(path.c_str(), kAccessList, list, sizeof list);
  if (size >= 0) return fsetxattr(draft, kAccessList, list, size, 0) == 0;
  const bool has_none = errno != ERANGE;
  fremovexattr(draft, kAccessList);  // The folder may have given it one.
  return has_none;
}

// Sets errno if it fails.
bool Fill(int fd, absl::Span<const Buffer> pieces) {
  size_t size = 0;
  for (const Buffer& piece : pieces) size += piece.size();
  if (!MayGrowFileTo(size)) return false;
  for (const Buffer& piece : pieces) {
    for (size_t done = 0; done < piece.size();) {
      const ssize_t count = write(fd, piece.data() + done, piece.size() - done);
      if (count < 0 && errno != EINTR) return false;
      if (count > 0) done += count;
    }
  }
  return fsync(fd) == 0;
}

// The mode that the draft would get as a new file.
mode_t UsualMode(const std::string& folder) {
  // Reading the umask would change it for the other threads too.
  std::string path;
  const Descriptor probe = OpenDraft(folder, DEFFILEMODE, path);
  struct stat made = {.st_mode = S_IRUSR | S_IWUSR};
  if (fstat(probe.get(), &made) == 0) unlink(path.c_str());
  return made.st_mode & kPermissions;
}

}  // namespace

Audience Audience::Of(const std::vector<FileFacts>& files) {
  Audience audience = {!files.empty()};
  bool is_anyone_left = !files.empty();
  const auto narrow = [&](const struct stat& status, mode_t everyone) {
    if ((status.st_mode & everyone) != 0) return;
    is_anyone_left &= (status.st_mode & everyone << 3) != 0 &&
                      audience.group.value_or(status.st_gid) == status.st_gid;
    audience = {false, status.st_gid};
  };
  for (const FileFacts& file : files) {
    narrow(file.status, S_IROTH);
    std::error_code ignored;
    auto folder = std::filesystem::canonical(file.path, ignored);
    for (struct stat status{}; folder.has_relative_path();) {
      folder = folder.parent_path();
      if (stat(folder.c_str(), &status) == 0) narrow(status, S_IXOTH);
    }
  }
  return is_anyone_left ? audience : Audience{false};
}

absl::Status WriteFileAtomically(const std::string& path,
                                 absl::Span<const Buffer> pieces,
                                 const Audience& audience) {
  const auto message = [&](absl::string_view cause) {
    return absl::StrCat("cannot write ", Quoted(path), ": ", cause);
  };
  const auto system_message = [&] {
    return message(std::generic_category().message(errno));
  };
  struct stat old {};
  const bool replaces = stat(path.c_str(), &old) == 0;
  // Renaming would replace a device or a pipe rather than write to it.
  if (replaces && !S_ISREG(old.st_mode)) {
    return absl::NotFoundError(message("not a regular file"));
  }
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  RemoveAbandonedDrafts(folder + ".");
  std::string name;
  // It is private until it has its owners: a reader could open it meanwhile.
  const Descriptor draft = OpenDraft(folder, S_IRUSR | S_IWUSR, name);
  if (draft.get() < 0) return absl::NotFoundError(system_message());
  absl::Cleanup remove_draft = [&name] { unlink(name.c_str()); };
  if (!Fill(draft.get(), pieces)) return absl::DataLossError(system_message());

  mode_t mode = replaces ? old.st_mode & kPermissions : UsualMode(folder);
  if (replaces && !CopyOwners(path, old, draft.get())) mode &= ~S_IRWXG;
  if (!audience.everyone) {
    struct stat made {};
    fstat(draft.get(), &made);
    mode &= S_IRWXU | (audience.group == made.st_gid ? S_IRWXG : 0);
  }
  fchmod(draft.get(), mode);  // Some file systems have no permissions.
  if (std::rename(name.c_str(), path.c_str()) != 0) {
    return absl::NotFoundError(system_message());
  }
  std::move(remove_draft).Cancel();
  // The file is in place, even where its folder cannot be synced.
  fsync(Descriptor(open((folder + ".").c_str(), O_RDONLY | O_CLOEXEC)).get());
  return absl::OkStatus();
}

}  // namespace nnrt
