#ifndef NNRT_TOOLS_NNRT_IO_IMAGE_H_
#define NNRT_TOOLS_NNRT_IO_IMAGE_H_

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "tools/nnrt/io/raster.h"

namespace nnrt::cli {

// Red, green, blue and alpha, from 0 to 1.
using Pixel = std::array<float, Raster::kChannels>;

inline float Luma(const Pixel& pixel) {
  return 0.299F * pixel[0] + 0.587F * pixel[1] + 0.114F * pixel[2];
}

// A stretch of one axis of an image, in pixels.
struct Extent {
  double begin = 0;
  double size = 0;
};

// A PNG, JPEG or WebP image, turned as its EXIF data says.
class Image {
 public:
  enum class Alpha { kKeep, kOverWhite };

  static absl::StatusOr<Image> Decode(absl::string_view bytes);

  int64_t width() const { return width_; }
  int64_t height() const { return height_; }

  // Scales a part of the image to `width` by `height` pixels, given row by row.
  // The filter is Pillow's antialiased bilinear one, which most models were
  // trained on.
  std::vector<Pixel> Resize(Extent columns, Extent rows, int64_t width,
                            int64_t height,
                            Alpha alpha = Alpha::kOverWhite) const;

 private:
  void Orient(int orientation);
  Pixel At(int64_t x, int64_t y, Alpha alpha) const;

  std::shared_ptr<const Raster> raster_;
  int64_t width_ = 0;
  int64_t height_ = 0;
  // In pixels of `raster_`, which stay as the file has them.
  int64_t origin_ = 0;
  int64_t x_step_ = 1;
  int64_t y_step_ = 0;
};

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_IO_IMAGE_H_
