#include "ops/nn/patches.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"

namespace nnrt::reference {

namespace {

// The cells of one window that lie inside the image.
struct Patch {
  Patch(const WindowAxes& axes, const Dims& place) {
    for (size_t i = 0; i < axes.size(); ++i) {
      taps.push_back(axes[i].TapsInside(place[i]));
      shape.dims().push_back(taps.back().count());
      padded_count *= static_cast<double>(axes[i].PaddedTapCount(place[i]));
    }
  }

  absl::InlinedVector<Taps, 3> taps;
  Shape shape;
  double padded_count = 1;
};

// Calls visit(offset in the image, offset in the whole window) for each cell of
// the window at `place` that lies inside. Gives the count with the padding.
template <typename Visitor>
double ForEachCell(const WindowAxes& axes, const Dims& place,
                   const Visitor& visit) {
  const Patch patch(axes, place);
  for (Walk<0> at(patch.shape, {}); at; ++at) {
    int64_t pixel = 0;
    uint64_t cell = 0;  // A pool's window may be larger than any tensor.
    for (size_t i = 0; i < axes.size(); ++i) {
      const int64_t tap = patch.taps[i].begin + at.index()[i];
      pixel = pixel * axes[i].input + axes[i].Position(place[i], tap);
      cell = cell * axes[i].kernel + tap;
    }
    visit(pixel, static_cast<int64_t>(cell));
  }
  return patch.padded_count;
}

Shape Places(const WindowAxes& axes) {
  Shape shape;
  for (const WindowAxis& axis : axes) shape.dims().push_back(axis.output);
  return shape;
}

int64_t ColumnMajor(const WindowAxes& axes, int64_t pixel) {
  int64_t result = 0;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    result = result * axis->input + pixel % axis->input;
    pixel /= axis->input;
  }
  return result;
}

// The first of the largest cells, or -1 if the window lies in the padding.
template <typename T>
int64_t LargestCell(const WindowAxes& axes, const Dims& place, const T* image) {
  int64_t best = -1;
  ForEachCell(axes, place, [&](int64_t pixel, int64_t /*cell*/) {
    if (best < 0 || image[pixel] > image[best] || std::isnan(image[pixel])) {
      best = pixel;
    }
  });
  return best;
}

template <typename T>
double MeanOrNorm(const PatchAttrs& attrs, const WindowAxes& axes,
                  const Dims& place, const T* image) {
  const bool norm = attrs.kind == PoolKind::kNorm;
  const auto power = static_cast<double>(attrs.power);
  double sum = 0;
  double inside = 0;
  const double padded =
      ForEachCell(axes, place, [&](int64_t pixel, int64_t /*cell*/) {
        sum += norm ? std::pow(std::abs(double{image[pixel]}), power)
                    : image[pixel];
        ++inside;
      });
  return norm ? std::pow(sum, 1 / power)
              : sum / std::max(attrs.count_pads ? padded : inside, 1.0);
}

template <typename T>
absl::Status PoolPlane(const KernelContext& op, const WindowAxes& axes,
                       int64_t plane) {
  const auto& attrs = op.attrs<PatchAttrs>();
  const int64_t start = plane * op.shape(0).Product(2, op.shape(0).rank());
  const T* image = op.In<T>(0) + start;
  const Shape places = Places(axes);
  int64_t out = plane * places.NumElements();
  for (Walk<0> at(places, {}); at; ++at, ++out) {
    NNRT_RETURN_IF_ERROR(op.CheckStop());
    if (attrs.kind != PoolKind::kMax) {
      op.Out<T>()[out] =
          static_cast<T>(MeanOrNorm(attrs, axes, at.index(), image));
      continue;
    }
    const int64_t best = LargestCell(axes, at.index(), image);
    op.Out<T>()[out] =
        best < 0 ? std::numeric_limits<T>::lowest() : image[best];
    op.Out<int64_t>(1)[out] =
        best < 0
            ? best
            : start + (attrs.column_major ? ColumnMajor(axes, best) : best);
  }
  return absl::OkStatus();
}

absl::Status PoolND(const KernelContext& op) {
  if (op.output().size() == 0) return absl::OkStatus();
  const auto& attrs = op.attrs<PatchAttrs>();
  const Shape& x = op.shape(0);
  NNRT_ASSIGN_OR_RETURN(const WindowAxes axes,
                        SlidePatch(attrs, attrs.kernel, x.Slice(2, x.rank())));
  return ForFloats(op.input(0).type, [&]<typename T>() {
    return ParallelFor(op, x[0] * x[1],
                       static_cast<double>(x.Product(2, x.rank())))
        .Run([&](ParallelFor::Items planes) {
          for (int64_t plane = planes.begin; plane < planes.end; ++plane) {
            NNRT_RETURN_IF_ERROR(PoolPlane<T>(op, axes, plane));
          }
          return absl::OkStatus();
        });
  });
}

absl::Status Col2Im(const KernelContext& op) {
  if (op.output().size() == 0) return absl::OkStatus();
  const Shape& y = op.output().shape;
  const Shape image = y.Slice(2, y.rank());
  NNRT_ASSIGN_OR_RETURN(
      const WindowAxes axes,
      SlidePatch(op.attrs<PatchAttrs>(), op.input(2).Ints(), image));
  const int64_t planes = y[0] * y[1];
  const int64_t places = op.shape(0)[2];
  return ForNumbers(op.input(0).type, [&]<typename T>() {
    std::fill_n(op.Out<T>(), op.output().size(), 0);
    for (int64_t plane = 0; plane < planes; ++plane) {
      const T* from = op.In<T>(0) + plane * (op.input(0).size() / planes);
      T* to = op.Out<T>() + plane * image.NumElements();
      for (Walk<0> at(Places(axes), {}); at; ++at) {
        NNRT_RETURN_IF_ERROR(op.CheckStop());
        ForEachCell(axes, at.index(), [&](int64_t pixel, int64_t cell) {
          to[pixel] = static_cast<T>(static_cast<Wide<T>>(to[pixel]) +
                                     from[cell * places + at.position()]);
        });
      }
    }
    return absl::OkStatus();
  });
}

constexpr Kernel kKernels[] = {
    {kOpPoolND, Domain::kMath, PoolND},
    {kOpCol2Im, Domain::kMath, Col2Im},
};

}  // namespace

Kernels PatchKernels() { return kKernels; }

}  // namespace nnrt::reference
