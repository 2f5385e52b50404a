#include "frameworks/runtime/cache_directory.h"

#include <unistd.h>

#include <limits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "frameworks/runtime/digest.h"
#include "frameworks/runtime/errors.h"

namespace nnrt {

namespace {

constexpr uint32_t kReservedVersion = std::numeric_limits<uint32_t>::max();
// Leaves room for the suffix within the 255 bytes of a file's name.
constexpr size_t kMaxPrefixSize = 200;

// Distinct names give distinct prefixes, and none can leave the directory.
std::string FilePrefix(const CompileOptions& options) {
  const auto name = options.configs.find(kModelNameConfig);
  if (name == options.configs.end()) return "";
  std::string prefix;
  for (const char c : name->second) {
    if (c == '/' || c == '%' || absl::ascii_iscntrl(c)) {
      absl::StrAppend(&prefix, "%", absl::Hex(c, absl::kZeroPad2));
    } else {
      prefix += c;
    }
  }
  return prefix.size() <= kMaxPrefixSize
             ? prefix
             : "%%" + absl::BytesToHexString(DigestOf(prefix));
}

absl::Status CheckVersion(const CacheStamp& stamp) {
  if (stamp.version != kReservedVersion) return absl::OkStatus();
  return InvalidError("cache version ", kReservedVersion, " is reserved");
}

absl::StatusOr<CacheDirectory::Entry> Read(const std::string& path) {
  NNRT_ASSIGN_OR_RETURN(const Buffer bytes, MapOwnFile(path));
  absl::StatusOr<NnrtFile> file = Decode(bytes);
  if (file.ok() && file->stamp) {
    return CacheDirectory::Entry{*std::move(file), {bytes, Quoted(path)}};
  }
  return absl::NotFoundError(
      absl::StrCat("cannot use ", Quoted(path), ": ",
                   file.ok() ? "it is not a cache" : file.status().message()));
}

absl::Status Write(const std::string& path, const NnrtFile& file,
                   const Audience& audience, OH_NN_ReturnCode if_not_created) {
  NNRT_ASSIGN_OR_RETURN(const FileImage image, Encode(file));
  const absl::Status status = WriteFileAtomically(path, image.pieces, audience);
  return OrReturnCode(status, absl::IsNotFound(status)
                                  ? if_not_created
                                  : OH_NN_SAVE_CACHE_EXCEPTION);
}

}  // namespace

std::string OptionsDigest(const CompileOptions& options) {
  std::string text =
      absl::StrCat(NNRT_VERSION " ", options.float16, " ",
                   options.performance_mode, " ", options.priority);
  for (const auto& [name, value] : options.configs) {
    if (name == kModelNameConfig) continue;
    absl::StrAppend(&text, " ", name.size(), ":", name, value.size(), ":",
                    value);
  }
  return DigestOf(text);
}

CacheDirectory::CacheDirectory(const std::string& directory,
                               const CompileOptions& options) {
  const std::string stem = absl::StrCat(directory, "/", FilePrefix(options));
  data_path_ = stem + "0.nncache";
  index_path_ = stem + "cache_info.nncache";
}

absl::StatusOr<CacheDirectory::Entry> CacheDirectory::Find(
    const CacheStamp& wanted) const {
  if (absl::Status status = CheckVersion(wanted); !status.ok()) {
    return absl::NotFoundError(status.message());
  }
  NNRT_ASSIGN_OR_RETURN(const Entry index, Read(index_path_));
  // The two files are replaced one after the other, so the data's stamp counts.
  absl::StatusOr<Entry> data = Read(data_path_);
  const CacheStamp& stored = *(data.ok() ? *data : index).file.stamp;
  if (stored.device != wanted.device) {
    return absl::NotFoundError("the cache is for device " +
                               Quoted(stored.device));
  }
  const bool any_model = wanted.model_digest.empty();
  if (stored.version != wanted.version) {
    const std::string message =
        absl::StrCat("the cache has version ", stored.version, ", and version ",
                     wanted.version, " is asked for");
    if (stored.version > wanted.version) return ForbiddenError(message);
    // The app has retired it, and nothing will take its place.
    if (any_model) unlink(index_path_.c_str());
    return absl::NotFoundError(message);
  }
  if (!data.ok()) return data;
  if (!data->file.graph) return absl::NotFoundError("the cache holds no model");
  if (!any_model && (stored.model_digest != wanted.model_digest ||
                     stored.options_digest != wanted.options_digest)) {
    return absl::NotFoundError(
        "the cache is for another model, other options or another release");
  }
  return data;
}

absl::Status CacheDirectory::Store(const NnrtFile& file,
                                   const Audience& audience) const {
  NNRT_RETURN_IF_ERROR(CheckVersion(*file.stamp));
  NNRT_RETURN_IF_ERROR(
      Write(data_path_, file, audience, OH_NN_INVALID_PARAMETER));
  return Write(index_path_, {.stamp = file.stamp}, audience,
               OH_NN_INVALID_FILE);
}

}  // namespace nnrt
