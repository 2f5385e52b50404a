// What stb_image skips in a PNG or JPEG file: its integrity, and EXIF.
#ifndef NNRT_TOOLS_NNRT_IO_IMAGE_CONTAINER_H_
#define NNRT_TOOLS_NNRT_IO_IMAGE_CONTAINER_H_

#include "graph/status.h"

namespace nnrt::cli {

// Fails for a file that is cut short or fails its checksums. Otherwise gives
// its EXIF orientation, from 1 to 8; 1 is upright, and the default.
absl::StatusOr<int> ScanImageFile(absl::string_view bytes);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_IO_IMAGE_CONTAINER_H_
