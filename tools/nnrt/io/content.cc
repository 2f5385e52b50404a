#include "tools/nnrt/io/content.h"

#include "absl/strings/match.h"
#include "frameworks/import/file_kinds.h"

namespace nnrt::cli {

absl::StatusOr<std::string> ReadEnds(const std::string& path) {
  NNRT_ASSIGN_OR_RETURN(const File file, File::Open(path));
  return nnrt::ReadEnds(file);
}

bool IsNpy(absl::string_view bytes) {
  return absl::StartsWith(bytes, "\x93NUMPY");
}

bool IsPng(absl::string_view bytes) {
  return absl::StartsWith(bytes, "\x89PNG");
}

bool IsJpeg(absl::string_view bytes) {
  return absl::StartsWith(bytes, "\xff\xd8\xff");
}

bool IsWebp(absl::string_view bytes) {
  return absl::StartsWith(bytes, "RIFF") &&
         absl::ClippedSubstr(bytes, 8, 4) == "WEBP";
}

const char* UnsupportedKind(absl::string_view bytes) {
  const FileKind* format = KindOfFile(bytes);
  return format == nullptr ? nullptr : format->name;
}

uint32_t ReadNumber(absl::string_view bytes, size_t offset, size_t size) {
  uint32_t number = 0;
  absl::ClippedSubstr(bytes, offset, size)
      .copy(reinterpret_cast<char*>(&number), sizeof number);
  return number;
}

}  // namespace nnrt::cli
