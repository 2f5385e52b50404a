// Files are told apart by their first bytes, never by their names.
#ifndef NNRT_TOOLS_NNRT_IO_CONTENT_H_
#define NNRT_TOOLS_NNRT_IO_CONTENT_H_

#include <string>

#include "graph/buffer.h"

namespace nnrt::cli {

inline absl::string_view AsText(const Buffer& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

bool IsNpy(absl::string_view bytes);
bool IsPng(absl::string_view bytes);
bool IsJpeg(absl::string_view bytes);

// "a GIF image", for the kinds that get mistaken for an input; otherwise null.
const char* UnsupportedKind(absl::string_view bytes);

enum class Endian { kLittle, kBig };

// The unsigned number in `size` bytes at `offset`. Missing bytes are left out.
uint32_t ReadNumber(absl::string_view bytes, size_t offset, size_t size,
                    Endian endian);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_IO_CONTENT_H_
