// Resize, one axis at a time. Whatever lies inside that axis is a contiguous
// row, so any layout works, and channels last works best.
#include "ops/nn/resample.h"

#include <algorithm>
#include <cstring>

#include "device/reference/blend.h"
#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"
#include "device/reference/pace.h"
#include "device/reference/resize_mapping.h"

namespace nnrt::reference {

namespace {

using enum ResizeBuilder::Input;

template <typename T>
void PickRows(absl::Span<const int64_t> sources, int64_t width, const T* from,
              T* to) {
  if (width == 1) {
    for (const int64_t source : sources) *to++ = from[source];
    return;
  }
  for (const int64_t source : sources) {
    to = std::copy_n(from + source * width, width, to);
  }
}

template <typename T>
absl::Status ResizeOneAxis(const KernelContext& op,
                           const ResizeMapping& mapping, const Shape& shape,
                           const T* from, T* to) {
  const AroundAxis split(shape, mapping.axis().axis);
  const int64_t outputs = mapping.axis().output;
  const int64_t taps = mapping.taps();
  const int64_t width = split.inner;
  NNRT_ASSIGN_OR_RETURN(const auto sources,
                        op.Scratch<int64_t>(outputs * taps));
  NNRT_ASSIGN_OR_RETURN(const auto weights, op.Scratch<T>(outputs * taps));
  Pace pace(op);
  for (int64_t out = 0; out < outputs; ++out) {
    NNRT_RETURN_IF_ERROR(pace.Step(taps));
    if (taps == 1) {
      sources[out] = mapping.Nearest(out);
    } else if constexpr (std::is_floating_point_v<T>) {
      mapping.Weigh(out, &sources[out * taps], &weights[out * taps]);
    }
  }
  for (int64_t block = 0; block < split.outer;
       ++block, from += split.extent * width, to += outputs * width) {
    if (taps == 1) {
      NNRT_RETURN_IF_ERROR(pace.Step(outputs * width));
      PickRows<T>(sources, width, from, to);
    } else if constexpr (std::is_floating_point_v<T>) {
      for (int64_t out = 0; out < outputs; ++out) {
        NNRT_RETURN_IF_ERROR(pace.Step(taps * width));
        const int64_t* rows = &sources[out * taps];
        Blend(
            taps, &weights[out * taps],
            [=](int64_t tap) { return from + rows[tap] * width; }, width,
            to + out * width);
      }
    }
  }
  return absl::OkStatus();
}

template <typename T>
void FillOutside(const KernelContext& op, const ResizeMapping& mapping) {
  T value;
  ConvertElements(DataType::kFloat32, &op.attrs<ResizeAttrs>().outside_value,
                  DataTypeOf<T>(), &value, 1);
  const AroundAxis split(op.output().shape, mapping.axis().axis);
  for (int64_t out = 0; out < split.extent; ++out) {
    if (!mapping.IsOutside(out)) continue;
    for (int64_t block = 0; block < split.outer; ++block) {
      std::fill_n(op.Out<T>() + (block * split.extent + out) * split.inner,
                  split.inner, value);
    }
  }
}

absl::Status Resize(const KernelContext& op) {
  if (op.output().size() == 0) return absl::OkStatus();
  NNRT_ASSIGN_OR_RETURN(const ResizePasses passes, PlanResize(op));
  if (passes.empty()) {
    std::memcpy(op.output().data, op.input(kX).data, op.output().bytes());
  }
  return ForNumbers(op.input(kX).type, [&]<typename T>() {
    Shape shape = op.shape(kX);
    const T* from = op.In<T>(kX);
    for (const ResizeMapping& mapping : passes) {
      Shape next = shape;
      next[mapping.axis().axis] = mapping.axis().output;
      T* to = op.Out<T>();
      if (&mapping != &passes.back()) {
        NNRT_ASSIGN_OR_RETURN(const auto scratch,
                              op.Scratch<T>(next.NumElements()));
        to = scratch.data();
      }
      NNRT_RETURN_IF_ERROR(ResizeOneAxis(op, mapping, shape, from, to));
      shape = next;
      from = to;
    }
    for (const ResizeMapping& mapping : passes) {
      if (mapping.crops()) FillOutside<T>(op, mapping);
    }
    return absl::OkStatus();
  });
}

constexpr Kernel kKernels[] = {{kOpResize, Domain::kMath, Resize}};

}  // namespace

Kernels ResampleKernels() { return kKernels; }

}  // namespace nnrt::reference
