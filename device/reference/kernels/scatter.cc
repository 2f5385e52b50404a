#include "ops/shape/scatter.h"

#include <algorithm>
#include <cstring>

#include "device/reference/elements.h"
#include "device/reference/indices.h"
#include "device/reference/kernels/families.h"
#include "device/reference/pace.h"

namespace nnrt::reference {

namespace {

// Where in x the elements lie that input 1 names.
Offsets ElementOffsets(const KernelContext& op, int64_t axis) {
  const AroundAxis split(op.shape(0), axis);
  Dims strides = DenseStrides(op.shape(0));
  strides[split.axis] = 0;
  NNRT_ASSIGN_OR_RETURN(const auto offsets,
                        op.Scratch<int64_t>(op.input(1).size()));
  Pace pace(op);
  for (Walk<1> at(op.shape(1), {strides}); at; ++at) {
    NNRT_RETURN_IF_ERROR(pace.Step());
    const int64_t index = op.In<int64_t>(1)[at.position()];
    if (index < -split.extent || index >= split.extent) {
      return IndexError(op, 1, index, -split.extent, split.extent);
    }
    const int64_t position = index < 0 ? index + split.extent : index;
    offsets[at.position()] = at[0] + position * split.inner;
  }
  return offsets;
}

absl::Status GatherElements(const KernelContext& op) {
  NNRT_ASSIGN_OR_RETURN(
      const auto offsets,
      ElementOffsets(op, op.attrs<GatherElementsAttrs>().axis));
  const size_t size = SizeOf(op.output().type);
  auto* to = op.Out<std::byte>();
  for (const int64_t offset : offsets) {
    to = std::copy_n(op.input(0).At(offset), size, to);
  }
  return absl::OkStatus();
}

template <typename T>
T Updated(Update update, T old, T value) {
  switch (update) {
    case Update::kAdd:
      return static_cast<T>(static_cast<Wide<T>>(old) +
                            static_cast<Wide<T>>(value));
    case Update::kMultiply:
      return static_cast<T>(static_cast<Wide<T>>(old) *
                            static_cast<Wide<T>>(value));
    case Update::kMaximum:
      return Larger(old, value);
    case Update::kMinimum:
      return Smaller(old, value);
    case Update::kReplace:
      break;
  }
  return value;
}

absl::Status Scatter(const KernelContext& op, const Offsets& offsets,
                     int64_t width) {
  NNRT_RETURN_IF_ERROR(offsets.status());
  std::memcpy(op.output().data, op.input(0).data, op.output().bytes());
  const Update update = op.attrs<ScatterAttrs>().update;
  return ForNumbers(op.output().type, [&]<typename T>() {
    const T* value = op.In<T>(2);
    Pace pace(op);
    for (const int64_t offset : *offsets) {
      NNRT_RETURN_IF_ERROR(pace.Step(width));
      for (T& y : absl::MakeSpan(op.Out<T>() + offset, width)) {
        y = Updated(update, y, *value++);
      }
    }
    return absl::OkStatus();
  });
}

absl::Status ScatterElements(const KernelContext& op) {
  return Scatter(op, ElementOffsets(op, op.attrs<ScatterAttrs>().axis), 1);
}

absl::Status ScatterSlices(const KernelContext& op) {
  const Shape& x = op.shape(0);
  const auto length = static_cast<int>(op.shape(1).back());
  return Scatter(op,
                 SliceOffsets(op, 1, length, x, NegativeIndex::kCountsFromEnd),
                 x.Product(length, x.rank()));
}

constexpr Kernel kKernels[] = {
    {kOpGatherElements, Domain::kBytes, GatherElements},
    {kOpScatterElements, Domain::kMath, ScatterElements},
    {kOpScatterSlices, Domain::kMath, ScatterSlices},
};

}  // namespace

Kernels ScatterKernels() { return kKernels; }

}  // namespace nnrt::reference
