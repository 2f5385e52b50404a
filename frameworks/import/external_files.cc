#include "frameworks/import/external_files.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/str_split.h"
#include "graph/budget.h"

namespace nnrt {

namespace {

namespace fs = std::filesystem;

bool StaysInside(const std::string& location) {
  for (const absl::string_view step : absl::StrSplit(location, '/')) {
    if (step == "..") return false;
  }
  return !location.starts_with('/') && location.find('\0') == std::string::npos;
}

// Whether `path` lies in `folder` or below it. Neither has links in it.
bool IsWithin(const fs::path& folder, const fs::path& path) {
  return !folder.empty() &&
         std::mismatch(folder.begin(), folder.end(), path.begin(), path.end())
                 .first == folder.end();
}

}  // namespace

absl::Status ExternalFiles::CheckInside(const std::string& location,
                                        const std::string& path) const {
  std::error_code error;  // A failure gives an empty path.
  const fs::path model = model_path_;
  const fs::path real = fs::canonical(path, error);
  // Opening a file that is not there tells why.
  if (error == std::errc::no_such_file_or_directory ||
      IsWithin(fs::canonical(model.parent_path(), error), real) ||
      IsWithin(fs::canonical(model, error).parent_path(), real)) {
    return absl::OkStatus();
  }
  return InvalidError("its external data, ", Quoted(location),
                      ", is a link out of the model's folder");
}

absl::StatusOr<File> ExternalFiles::Open(const std::string& location) {
  if (!StaysInside(location)) {
    return InvalidError("its external data, ", Quoted(location),
                        ", must have a relative path without \"..\"");
  }
  if (model_path_.empty()) {
    return InvalidError(
        "its data is in the file ", Quoted(location),
        ", so the model must be loaded from its path and not from memory");
  }
  if (last_.facts() != nullptr && last_location_ == location) return last_;
  const std::string path = fs::path(model_path_).parent_path() / location;
  NNRT_RETURN_IF_ERROR(CheckInside(location, path));
  NNRT_ASSIGN_OR_RETURN(const File file, File::Open(path));
  const auto [first, is_new] = opened_.emplace(location, *file.facts());
  if (!first->second.IsUnchanged(file.facts()->status)) {
    return ChangedError(path);
  }
  if (is_new) Budget::Extend(file.size());
  last_location_ = location;
  return last_ = file;
}

absl::StatusOr<Buffer> ExternalFiles::Read(const std::string& location,
                                           size_t offset, size_t size) {
  NNRT_ASSIGN_OR_RETURN(const File file, Open(location));
  if (size == 0) return Buffer::CopyOf(nullptr, 0);
  if (offset > file.size() || size > file.size() - offset) {
    return InvalidError("it needs ", size, " bytes from offset ", offset,
                        ", and ", Quoted(location), " has only ", file.size());
  }
  Buffer& bytes = read_[{location, offset, size}];
  if (!bytes.has_value()) {
    // Tensors may overlap, and so take far more than the file does.
    NNRT_RETURN_IF_ERROR(
        Budget::Spend(Budget::kWrittenBytes, static_cast<double>(size)));
    NNRT_ASSIGN_OR_RETURN(bytes, file.Read(offset, size));
  }
  return bytes;
}

std::function<absl::StatusOr<Buffer>()> ExternalFiles::Rereader(
    const Buffer& bytes) const {
  for (const auto& [place, read] : read_) {
    if (read.data() != bytes.data() || read.size() != bytes.size()) continue;
    return [facts = opened_.at(std::get<0>(place)), offset = std::get<1>(place),
            size = bytes.size()]() -> absl::StatusOr<Buffer> {
      NNRT_ASSIGN_OR_RETURN(const File file, File::Open(facts.path));
      if (!facts.IsUnchanged(file.facts()->status)) {
        return ChangedError(facts.path);
      }
      return file.Read(offset, size);
    };
  }
  return [bytes] { return bytes; };
}

}  // namespace nnrt
