// Operators that read an image at points that another tensor gives.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "device/reference/blend.h"
#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"
#include "device/reference/pace.h"
#include "ops/nn/resample.h"

namespace nnrt::reference {

namespace {

// The pixels around one point, and their weights. It grows an axis at a time.
template <typename T>
class Stencil {
 public:
  struct Tap {
    int64_t index;
    double weight;
  };
  using Taps = absl::InlinedVector<Tap, 4>;

  void AddAxis(int64_t extent, const Taps& taps) {
    const int64_t width = std::ssize(taps);
    for (int64_t i = count_ * width; i-- > 0;) {
      pixels_[i] = pixels_[i / width] * extent + taps[i % width].index;
      weights_[i] =
          static_cast<T>(weights_[i / width] * taps[i % width].weight);
    }
    count_ *= width;
  }

  void Sum(const T* image, int64_t channels, T* to) const {
    Blend(
        count_, weights_.data(),
        [&](int64_t i) { return image + pixels_[i] * channels; }, channels, to);
  }

  // ONNX compares the weighted corners, and not their sum.
  void Largest(const T* image, int64_t channels, T* to) const {
    std::fill_n(to, channels,
                count_ == 0 ? 0 : -std::numeric_limits<T>::infinity());
    for (int64_t i = 0; i < count_; ++i) {
      for (int64_t c = 0; c < channels; ++c) {
        to[c] = std::max(to[c], weights_[i] * image[pixels_[i] * channels + c]);
      }
    }
  }

 private:
  static constexpr int kMostPixels = 1 << 2 * GridSampleBuilder::kMaxAxes;

  int64_t count_ = 1;
  std::array<int64_t, kMostPixels> pixels_ = {0};
  std::array<T, kMostPixels> weights_ = {1};
};

double Reflect(double x, double low, double high) {
  if (high == low) return low;
  const double period = 2 * (high - low);
  const double phase = std::fmod(std::abs(x - low), period);
  return low + std::min(phase, period - phase);
}

template <typename T>
typename Stencil<T>::Taps GridTaps(const GridSampleAttrs& attrs, T coordinate,
                                   int64_t extent) {
  if (std::isnan(coordinate)) return {{0, coordinate}};
  const auto size = static_cast<T>(extent);
  if (attrs.units == GridUnits::kEdges) {
    coordinate = ((coordinate + 1) * size - 1) / 2;
  }
  if (attrs.units == GridUnits::kCenters) {
    coordinate = (coordinate + 1) / 2 * (size - 1);
  }
  const auto last = static_cast<double>(extent - 1);
  const double margin = attrs.units == GridUnits::kEdges ? 0.5 : 0;
  const auto fold = [&](double x) {
    if (attrs.padding == GridPadding::kZeros ||
        (x >= -margin && x <= last + margin)) {
      return x;
    }
    return attrs.padding == GridPadding::kBorder
               ? std::clamp(x, 0.0, last)
               : Reflect(x, -margin, last + margin);
  };
  constexpr double kFar = 0x1p50;  // Whole numbers are still exact around it.
  double position =
      coordinate > -kFar ? std::min<double>(coordinate, kFar) : -kFar;
  const int radius = static_cast<int>(attrs.mode);
  if (radius == 0) position = std::nearbyint(position);
  // A cubic reaches back into the image from past the border.
  if (attrs.mode != Interpolation::kCubic) position = fold(position);
  typename Stencil<T>::Taps taps;
  for (int tap = std::min(1 - radius, 0); tap <= radius; ++tap) {
    const double index = std::floor(position) + tap;
    const double source = fold(index);
    if (source < 0 || source > last) continue;
    taps.push_back(
        {static_cast<int64_t>(source),
         attrs.mode == Interpolation::kCubic
             ? CubicWeight(index - position, kDefaultCubicCoefficient)
             : LinearWeight(index - position)});
  }
  return taps;
}

absl::Status GridSample(const KernelContext& op) {
  if (op.output().size() == 0) return absl::OkStatus();
  const Shape& x = op.shape(0);
  const int axes = x.rank() - 2;
  const int64_t channels = x.back();
  const int64_t points = op.shape(1).Product(1, axes + 1);
  return ForFloats(op.input(0).type, [&]<typename T>() {
    constexpr int64_t kStepsPerStencil = 64;
    return CountInParallel(
        op, x[0] * points, static_cast<double>(kStepsPerStencil + channels),
        [&](int64_t point) {
          Stencil<T> stencil;
          for (int axis = 1; axis <= axes; ++axis) {
            const auto coordinate =
                static_cast<T>(op.input(1).Real((point + 1) * axes - axis));
            stencil.AddAxis(x[axis], GridTaps(op.attrs<GridSampleAttrs>(),
                                              coordinate, x[axis]));
          }
          stencil.Sum(op.In<T>(0) + point / points * x.Product(1, x.rank()),
                      channels, op.Out<T>() + point * channels);
        });
  });
}

// One side of a box, cut into bins.
struct BoxSide {
  BoxSide(const RoiAlignAttrs& attrs, float low, float high, int64_t bins,
          int64_t pixels)
      : extent(pixels) {
    // In float, as a last bit here can change the count of samples.
    const float shift = attrs.half_pixel ? 0.5F : 0;
    const float first = low * attrs.scale - shift;
    const float length = high * attrs.scale - shift - first;
    start = first;
    bin = (attrs.half_pixel ? length : std::max(length, 1.0F)) /
          static_cast<float>(bins);
    samples = attrs.samples > 0 ? static_cast<double>(attrs.samples)
                                : std::max(std::ceil(bin), 0.0);
  }

  template <typename T>
  void AddTo(Stencil<T>& stencil, int64_t out, int64_t sample) const {
    const double position =
        start + bin * (static_cast<double>(out) +
                       (static_cast<double>(sample) + 0.5) / samples);
    if (position < -1 || position > static_cast<double>(extent)) {
      return stencil.AddAxis(extent, {});
    }
    const double inside =
        std::clamp(position, 0.0, static_cast<double>(extent - 1));
    const auto low = static_cast<int64_t>(inside);
    const double fraction = inside - static_cast<double>(low);
    stencil.AddAxis(extent, {{low, 1 - fraction},
                             {std::min(low + 1, extent - 1), fraction}});
  }

  int64_t extent;
  double start;
  double bin;
  double samples;
};

template <typename T>
absl::Status AlignBox(const KernelContext& op, int64_t box,
                      absl::Span<T> pixel) {
  constexpr int kMostSamples = 1 << 20;
  const auto& attrs = op.attrs<RoiAlignAttrs>();
  const Shape& x = op.shape(0);
  NNRT_RETURN_IF_ERROR(
      CheckInRange("images", op.input(2).Int(box), 0, x[0] - 1));
  const T* image = op.In<T>(0) + op.input(2).Int(box) * x.Product(1, 4);
  const auto corner = [&](int i) {
    return static_cast<float>(op.In<T>(1)[4 * box + i]);
  };
  const BoxSide rows(attrs, corner(1), corner(3), attrs.height, x[1]);
  const BoxSide columns(attrs, corner(0), corner(2), attrs.width, x[2]);
  if (!std::isfinite(rows.start + rows.bin + columns.start + columns.bin) ||
      std::max(rows.samples, 1.0) * std::max(columns.samples, 1.0) >
          kMostSamples) {
    return InvalidError("box ", box, " is not finite, or needs more than ",
                        kMostSamples, " samples in a bin");
  }
  const auto across = static_cast<int64_t>(columns.samples);
  const int64_t samples = static_cast<int64_t>(rows.samples) * across;
  const int64_t bins = attrs.height * attrs.width;
  Pace pace(op);
  for (int64_t bin = 0; bin < bins; ++bin) {
    NNRT_RETURN_IF_ERROR(pace.Step(x[3]));
    T* to = op.Out<T>() + (box * bins + bin) * x[3];
    std::fill_n(to, x[3], 0);
    for (int64_t sample = 0; sample < samples; ++sample) {
      NNRT_RETURN_IF_ERROR(pace.Step(x[3]));
      Stencil<T> stencil;
      rows.AddTo(stencil, bin / attrs.width, sample / across);
      columns.AddTo(stencil, bin % attrs.width, sample % across);
      if (attrs.largest) {
        stencil.Largest(image, x[3], pixel.data());
        for (int64_t c = 0; c < x[3]; ++c) {
          to[c] = sample == 0 ? pixel[c] : std::max(to[c], pixel[c]);
        }
      } else {
        stencil.Sum(image, x[3], pixel.data());
        const T share = 1 / static_cast<T>(samples);
        for (int64_t c = 0; c < x[3]; ++c) to[c] += pixel[c] * share;
      }
    }
  }
  return absl::OkStatus();
}

absl::Status RoiAlign(const KernelContext& op) {
  if (op.output().size() == 0) return absl::OkStatus();
  return ForFloats(op.input(0).type, [&]<typename T>() {
    const int64_t channels = op.shape(0).back();
    const ParallelFor loop(op, op.shape(1)[0], Pace::kStepsPerCheck);
    NNRT_ASSIGN_OR_RETURN(const auto pixels,
                          op.Scratch<T>(loop.parts() * channels));
    return loop.Run([&](ParallelFor::Items boxes) {
      for (int64_t box = boxes.begin; box < boxes.end; ++box) {
        NNRT_RETURN_IF_ERROR(
            AlignBox(op, box, pixels.subspan(boxes.part * channels, channels)));
      }
      return absl::OkStatus();
    });
  });
}

constexpr Kernel kKernels[] = {
    {kOpGridSample, Domain::kMath, GridSample},
    {kOpRoiAlign, Domain::kMath, RoiAlign},
};

}  // namespace

Kernels SampleKernels() { return kKernels; }

}  // namespace nnrt::reference
