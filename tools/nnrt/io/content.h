// Files are told apart by their first bytes, never by their names.
#ifndef NNRT_TOOLS_NNRT_IO_CONTENT_H_
#define NNRT_TOOLS_NNRT_IO_CONTENT_H_

#include <string>

#include "graph/file.h"

namespace nnrt::cli {

inline absl::string_view AsText(const Buffer& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// "-" is standard input. That and any other pipe is read to its end once, and
// kept for later calls.
absl::StatusOr<File> OpenInput(const std::string& path);
absl::StatusOr<Buffer> ReadInput(const std::string& path);

// As much of the file as the functions below look at.
absl::StatusOr<std::string> ReadEnds(const std::string& path);

bool IsNpy(absl::string_view bytes);
bool IsWav(absl::string_view bytes);
bool IsPng(absl::string_view bytes);
bool IsJpeg(absl::string_view bytes);
bool IsWebp(absl::string_view bytes);
inline bool IsImage(absl::string_view bytes) {
  return IsPng(bytes) || IsJpeg(bytes) || IsWebp(bytes);
}

// "a GIF image", for the kinds that get mistaken for an input; otherwise null.
const char* UnsupportedKind(absl::string_view bytes);

// The little-endian number in `size` bytes at `offset`. Missing bytes are 0.
uint32_t ReadNumber(absl::string_view bytes, size_t offset, size_t size);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_IO_CONTENT_H_
