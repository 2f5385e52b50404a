#include "ops/shape/index.h"

#include <algorithm>

#include "device/reference/domain.h"
#include "device/reference/filler.h"
#include "device/reference/indices.h"
#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"
#include "device/reference/pace.h"

namespace nnrt::reference {

namespace {

using enum NegativeIndex;

absl::Status Gather(const KernelContext& op) {
  const TensorView& x = op.input(0);
  const TensorView& indices = op.input(1);
  const AroundAxis split(x.shape, op.input(2).Int(0));
  const int64_t count = indices.size();
  for (int64_t i = 0; i < count; ++i) {
    if (indices.Int(i) < -split.extent || indices.Int(i) >= split.extent) {
      return IndexError(op, 1, indices.Int(i), -split.extent, split.extent);
    }
  }
  if (op.output().size() == 0) return absl::OkStatus();
  auto* to = op.Out<std::byte>();
  Pace pace(op);
  for (int64_t outer = 0; outer < split.outer; ++outer) {
    NNRT_RETURN_IF_ERROR(pace.Step(count * split.inner));
    for (int64_t i = 0; i < count; ++i) {
      const int64_t index = indices.Int(i);
      const int64_t row =
          outer * split.extent + (index < 0 ? index + split.extent : index);
      to =
          std::copy(x.At(row * split.inner), x.At((row + 1) * split.inner), to);
    }
  }
  return absl::OkStatus();
}

absl::Status GatherND(const KernelContext& op) {
  const TensorView& x = op.input(0);
  const auto length = static_cast<int>(op.shape(1).back());
  NNRT_ASSIGN_OR_RETURN(const auto offsets,
                        SliceOffsets(op, 1, length, x.shape, kFails));
  const int64_t width = x.shape.Product(length, x.shape.rank());
  auto* to = op.Out<std::byte>();
  for (const int64_t offset : offsets) {
    to = std::copy(x.At(offset), x.At(offset + width), to);
  }
  return absl::OkStatus();
}

absl::Status ScatterND(const KernelContext& op) {
  const Shape shape(op.input(2).Ints());
  const auto length = static_cast<int>(op.shape(0).back());
  NNRT_ASSIGN_OR_RETURN(const auto offsets,
                        SliceOffsets(op, 0, length, shape, kFails));
  const int64_t width = shape.Product(length, shape.rank());
  Filler(0, op.output()).Fill(op.output());
  return ForNumbers(op.output().type, [&]<typename T>() {
    const T* update = op.In<T>(1);
    for (const int64_t offset : offsets) {
      for (T& sum : absl::MakeSpan(op.Out<T>() + offset, width)) {
        sum = static_cast<T>(static_cast<Wide<T>>(sum) +
                             static_cast<Wide<T>>(*update++));
      }
    }
    return absl::OkStatus();
  });
}

absl::Status SparseToDense(const KernelContext& op) {
  const Shape shape(op.input(2).Ints());
  NNRT_ASSIGN_OR_RETURN(const auto offsets,
                        SliceOffsets(op, 0, shape.rank(), shape, kFails));
  const TensorView& values = op.input(1);
  const int64_t step = values.size() == 1 ? 0 : 1;
  Filler(0, op.output()).Fill(op.output());
  for (int64_t i = 0; i < std::ssize(offsets); ++i) {
    std::copy_n(values.At(i * step), SizeOf(values.type),
                op.output().At(offsets[i]));
  }
  return absl::OkStatus();
}

absl::Status OneHot(const KernelContext& op) {
  const TensorView& indices = op.input(0);
  // A scalar index may have a scalar declared for its one class.
  const Shape& shape = op.output().shape;
  const AroundAxis split(shape.rank() == 0 ? Shape{1} : shape,
                         op.attrs<OneHotAttrs>().axis);
  const Filler on(op.input(2));
  Filler(op.input(3)).Fill(op.output());
  for (int64_t line = 0; line < split.lines(); ++line) {
    const int64_t index = indices.Int(line);
    if (index >= 0 && index < split.extent) {
      on.Fill(op.output().At(split.At(line, index)), 1);
    }
  }
  return absl::OkStatus();
}

absl::Status NonZero(const KernelContext& op) {
  TensorView x = op.input(0);
  const int64_t size = x.size();
  if (x.quantization != nullptr) {
    NNRT_ASSIGN_OR_RETURN(const auto reals, op.Scratch<float>(size));
    Dequantize(x, BuilderOf(op.node()).ChannelAxis(op, 0), reals.data());
    x = {DataType::kFloat32, x.shape, reals.data()};
  }
  NNRT_ASSIGN_OR_RETURN(const auto flags, op.Scratch<uint8_t>(size));
  ConvertElements(x.type, x.data, DataType::kBool, flags.data(), size);
  const int64_t count = size - std::count(flags.begin(), flags.end(), 0);
  NNRT_RETURN_IF_ERROR(op.AllocateOutput(0, {x.shape.rank(), count}));
  int64_t column = 0;
  Pace pace(op);
  for (Walk<0> at(x.shape, {}); at; ++at) {
    NNRT_RETURN_IF_ERROR(pace.Step());
    if (flags[at.position()] == 0) continue;
    for (int axis = 0; axis < x.shape.rank(); ++axis) {
      op.Out<int64_t>()[axis * count + column] = at.index()[axis];
    }
    ++column;
  }
  return absl::OkStatus();
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_GATHER, Domain::kBytes, Gather},
    {OH_NN_OPS_GATHER_ND, Domain::kBytes, GatherND},
    {OH_NN_OPS_SCATTER_ND, Domain::kMath, ScatterND},
    {OH_NN_OPS_SPARSE_TO_DENSE, Domain::kBytes, SparseToDense},
    {OH_NN_OPS_ONE_HOT, Domain::kBytes, OneHot},
    {kOpNonZero, Domain::kRaw, NonZero},
};

}  // namespace

Kernels IndexKernels() { return kKernels; }

}  // namespace nnrt::reference
