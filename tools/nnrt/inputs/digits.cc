#include "tools/nnrt/inputs/digits.h"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <vector>

#include "tools/nnrt/io/array.h"

namespace nnrt::cli {

namespace {

// The data set scaled each digit to the height of a 32 by 32 bitmap, and then
// counted the ink in blocks of 4 by 4.
constexpr int kSide = 8;
constexpr int kBlock = 4;
constexpr int kBitmapSide = kSide * kBlock;
// Its pens were thick: they ink at least about this share of the bitmap.
constexpr double kInkShare = 0.25;

using Bitmap = std::bitset<kBitmapSide * kBitmapSide>;

// The whole image in grey, at a size that hides specks of noise.
struct Overview {
  static constexpr int64_t kMaxSide = 256;

  explicit Overview(const Image& image)
      : width(std::min(image.width(), kMaxSide)),
        height(std::min(image.height(), kMaxSide)) {
    const auto whole = [](int64_t size) {
      return Extent{0, static_cast<double>(size)};
    };
    std::vector<float> border;
    for (const Pixel& pixel : image.Resize(
             whole(image.width()), whole(image.height()), width, height)) {
      const int64_t x = std::ssize(grey) % width;
      const int64_t y = std::ssize(grey) / width;
      grey.push_back(Luma(pixel));
      if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
        border.push_back(grey.back());
      }
    }
    std::sort(border.begin(), border.end());
    paper = border[border.size() / 2];
    const auto [darkest, lightest] =
        std::minmax_element(grey.begin(), grey.end());
    ink = *lightest - paper > paper - *darkest ? *lightest : *darkest;
  }

  // 0 for the paper, and 1 for the strongest ink.
  float Strength(float value) const { return (value - paper) / (ink - paper); }

  int64_t width;
  int64_t height;
  std::vector<float> grey;
  float paper = 0;
  float ink = 0;
};

// The bounding box of the ink, in the image's pixels.
std::pair<Extent, Extent> FindInk(const Image& image,
                                  const Overview& overview) {
  int64_t left = overview.width;
  int64_t top = overview.height;
  int64_t right = 0;
  int64_t bottom = 0;
  for (int64_t i = 0; i < std::ssize(overview.grey); ++i) {
    if (overview.Strength(overview.grey[i]) < 0.5) continue;
    left = std::min(left, i % overview.width);
    right = std::max(right, i % overview.width + 1);
    top = std::min(top, i / overview.width);
    bottom = i / overview.width + 1;
  }
  const double across = static_cast<double>(image.width()) / overview.width;
  const double down = static_cast<double>(image.height()) / overview.height;
  return {{left * across, (right - left) * across},
          {top * down, (bottom - top) * down}};
}

Bitmap Trace(const Image& image, const Overview& overview) {
  // The data set's digits are about five blocks wide.
  constexpr int64_t kMaxWidth = 5 * kBlock;
  const auto [columns, rows] = FindInk(image, overview);
  const int64_t width = std::clamp<int64_t>(
      std::llround(kBitmapSide * columns.size / rows.size), 1, kMaxWidth);
  std::vector<float> strengths;
  for (const Pixel& pixel : image.Resize(columns, rows, width, kBitmapSide)) {
    strengths.push_back(overview.Strength(Luma(pixel)));
  }
  const float threshold =
      0.4F * *std::max_element(strengths.begin(), strengths.end());
  Bitmap bitmap;
  for (int64_t i = 0; i < std::ssize(strengths); ++i) {
    bitmap[i / width * kBitmapSide + (kBitmapSide - width) / 2 + i % width] =
        strengths[i] >= threshold;
  }
  // Too few rounds to carry ink across the margins into the next row.
  for (int round = 0;
       round < kBlock - 1 && bitmap.count() < kInkShare * bitmap.size();
       ++round) {
    bitmap |= bitmap << 1 | bitmap >> 1 | bitmap << kBitmapSide |
              bitmap >> kBitmapSide;
  }
  return bitmap;
}

}  // namespace

absl::StatusOr<Tensor> DigitInput(const Image& image) {
  constexpr float kLeastContrast = 0.05F;
  const Overview overview(image);
  if (std::abs(overview.ink - overview.paper) < kLeastContrast) {
    return InvalidError("the image is blank");
  }
  std::vector<float> ink(kSide * kSide);
  if (image.width() == kSide && image.height() == kSide) {
    for (size_t i = 0; i < ink.size(); ++i) {
      ink[i] = overview.ink > overview.paper ? overview.grey[i]
                                             : 1 - overview.grey[i];
    }
  } else {
    const Bitmap bitmap = Trace(image, overview);
    for (size_t i = 0; i < bitmap.size(); ++i) {
      if (bitmap[i]) {
        ink[i / kBitmapSide / kBlock * kSide + i % kBitmapSide / kBlock] +=
            1.0F / (kBlock * kBlock);
      }
    }
  }
  return MakeArray(DataType::kFloat32, {1, 1, kSide, kSide},
                   [&](const TensorView& view) {
                     std::copy(ink.begin(), ink.end(), view.As<float>());
                   });
}

}  // namespace nnrt::cli
