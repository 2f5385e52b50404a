#include "tools/nnrt/io/image.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "tools/nnrt/io/content.h"

namespace nnrt::cli {

namespace {

constexpr int kChannels = Raster::kChannels;

// The source pixels that make one pixel of the result, along one axis.
struct Taps {
  int64_t first = 0;
  std::vector<float> weights;

  template <typename Source>
  Pixel Apply(const Source& source) const {
    Pixel sum = {};
    int64_t index = first;
    for (const float weight : weights) {
      const Pixel pixel = source(index++);
      for (int c = 0; c < kChannels; ++c) sum[c] += weight * pixel[c];
    }
    return sum;
  }
};

std::vector<Taps> TriangleFilter(Extent part, int64_t source_size,
                                 int64_t size) {
  const double scale = part.size / size;
  const double radius = std::max(scale, 1.0);
  std::vector<Taps> filter(size);
  for (int64_t i = 0; i < size; ++i) {
    const double centre = part.begin + (i + 0.5) * scale;
    Taps& taps = filter[i];
    taps.first = std::max<int64_t>(std::llround(centre - radius), 0);
    const int64_t end =
        std::min<int64_t>(std::llround(centre + radius), source_size);
    double total = 0;
    for (int64_t j = taps.first; j < end; ++j) {
      total += taps.weights.emplace_back(
          std::max(1 - std::abs(j + 0.5 - centre) / radius, 0.0));
    }
    for (float& weight : taps.weights) weight /= total;
  }
  return filter;
}

}  // namespace

absl::StatusOr<Image> Image::Decode(absl::string_view bytes) {
  if (!IsImage(bytes)) {
    return InvalidError("it is not a PNG, JPEG or WebP image");
  }
  const auto decode = IsPng(bytes)    ? DecodePng
                      : IsJpeg(bytes) ? DecodeJpeg
                                      : DecodeWebp;
  Raster raster;
  NNRT_RETURN_IF_ERROR(decode(bytes, raster));
  Image image;
  image.width_ = image.y_step_ = raster.width;
  image.height_ = raster.height;
  image.Orient(raster.Orientation());
  image.raster_ = std::make_shared<Raster>(std::move(raster));
  return image;
}

void Image::Orient(int orientation) {
  if (orientation >= 5) {
    std::swap(width_, height_);
    std::swap(x_step_, y_step_);
  }
  const auto flip = [&](int64_t size, int64_t& step) {
    origin_ += (size - 1) * step;
    step = -step;
  };
  // 1 to 4 are no flip, x, both and y; 5 to 8 are the same after a transpose.
  const int flips = (orientation - 1) % 4;
  if (flips == 1 || flips == 2) flip(width_, x_step_);
  if (flips == 2 || flips == 3) flip(height_, y_step_);
}

Pixel Image::At(int64_t x, int64_t y, Alpha alpha) const {
  constexpr float kFull = std::numeric_limits<uint16_t>::max();
  const uint16_t* samples =
      raster_->Row(0) + (origin_ + x * x_step_ + y * y_step_) * kChannels;
  Pixel pixel;
  for (int c = 0; c < kChannels; ++c) pixel[c] = samples[c] / kFull;
  if (alpha == Alpha::kOverWhite) {
    for (int c = 0; c < 3; ++c) pixel[c] = pixel[c] * pixel[3] + (1 - pixel[3]);
  }
  return pixel;
}

std::vector<Pixel> Image::Resize(Extent columns, Extent rows, int64_t width,
                                 int64_t height, Alpha alpha) const {
  const std::vector<Taps> across = TriangleFilter(columns, width_, width);
  const std::vector<Taps> down = TriangleFilter(rows, height_, height);
  std::vector<Pixel> result(width * height);
  // A source row feeds about two rows of a smaller result, so filtering it
  // again costs less than keeping a copy of the image.
  for (int64_t y = 0; y < height; ++y) {
    for (int64_t x = 0; x < width; ++x) {
      result[y * width + x] = down[y].Apply([&](int64_t row) {
        return across[x].Apply(
            [&](int64_t column) { return At(column, row, alpha); });
      });
    }
  }
  return result;
}

}  // namespace nnrt::cli
