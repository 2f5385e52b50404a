#include "ops/shape/scatter.h"

#include <algorithm>
#include <cstring>

#include "device/reference/elements.h"
#include "device/reference/kernels/families.h"
#include "device/reference/pace.h"

namespace nnrt::reference {

namespace {

// Where in x the elements or slices start that input 1 names.
using Offsets = absl::StatusOr<absl::Span<int64_t>>;

absl::StatusOr<int64_t> Position(const OpView& op, int64_t index,
                                 int64_t extent) {
  if (index >= -extent && index < extent) {
    return index < 0 ? index + extent : index;
  }
  return op.InputError(
      1, absl::StrCat("indices in [", -extent, ", ", extent - 1, "]"),
      absl::StrCat(index));
}

Offsets ElementOffsets(const KernelContext& op, int64_t axis) {
  const AroundAxis split(op.shape(0), axis);
  Dims strides = DenseStrides(op.shape(0));
  strides[split.axis] = 0;
  NNRT_ASSIGN_OR_RETURN(const auto offsets,
                        op.Scratch<int64_t>(op.input(1).size()));
  Pace pace(op);
  for (Walk<1> at(op.shape(1), {strides}); at; ++at) {
    NNRT_RETURN_IF_ERROR(pace.Step());
    NNRT_ASSIGN_OR_RETURN(
        const int64_t position,
        Position(op, op.In<int64_t>(1)[at.position()], split.extent));
    offsets[at.position()] = at[0] + position * split.inner;
  }
  return offsets;
}

Offsets TupleOffsets(const KernelContext& op, int length) {
  const Dims strides = DenseStrides(op.shape(0));
  NNRT_ASSIGN_OR_RETURN(const auto offsets,
                        op.Scratch<int64_t>(op.input(1).size() / length));
  const auto* index = op.In<int64_t>(1);
  Pace pace(op);
  for (int64_t& offset : offsets) {
    NNRT_RETURN_IF_ERROR(pace.Step(length));
    offset = 0;
    for (int axis = 0; axis < length; ++axis) {
      NNRT_ASSIGN_OR_RETURN(const int64_t position,
                            Position(op, *index++, op.shape(0)[axis]));
      offset += position * strides[axis];
    }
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
  return Scatter(op, TupleOffsets(op, length), x.Product(length, x.rank()));
}

constexpr Kernel kKernels[] = {
    {kOpGatherElements, Domain::kBytes, GatherElements},
    {kOpScatterElements, Domain::kMath, ScatterElements},
    {kOpScatterSlices, Domain::kMath, ScatterSlices},
};

}  // namespace

Kernels ScatterKernels() { return kKernels; }

}  // namespace nnrt::reference
