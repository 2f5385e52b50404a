// Image files as their libraries decode them.
#ifndef NNRT_TOOLS_NNRT_IO_RASTER_H_
#define NNRT_TOOLS_NNRT_IO_RASTER_H_

#include <cstdint>
#include <string>

#include "graph/buffer.h"

namespace nnrt::cli {

// Rows of 16-bit red, green, blue and alpha, as the file orders them.
struct Raster {
  static constexpr int kChannels = 4;
  static constexpr int64_t kMaxPixels = int64_t{1} << 27;

  // Sets the size, and makes room for it.
  absl::Status Allocate(int64_t columns, int64_t rows);
  uint16_t* Row(int64_t y) const {
    return reinterpret_cast<uint16_t*>(samples.data()) + y * width * kChannels;
  }
  // Fills a row from one of 8-bit samples.
  void SetRow(int64_t y, const uint8_t* bytes) const;

  // EXIF's, from 1 to 8. Viewers ignore damaged data, and so does this.
  int Orientation() const;

  int64_t width = 0;
  int64_t height = 0;
  Block samples;
  std::string exif;
};

absl::Status DecodeJpeg(absl::string_view bytes, Raster& raster);
absl::Status DecodePng(absl::string_view bytes, Raster& raster);
// Of an animation, the first frame.
absl::Status DecodeWebp(absl::string_view bytes, Raster& raster);

// What EXIF data starts with in a JPEG file, and may in others.
inline constexpr absl::string_view kExifPrefix("Exif\0\0", 6);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_IO_RASTER_H_
