#include "ops/shape/generate.h"

#include "device/reference/filler.h"
#include "device/reference/kernels/families.h"
#include "device/reference/pace.h"

namespace nnrt::reference {

namespace {

void StoreInt(int64_t value, const TensorView& to, int64_t index) {
  ConvertElements(DataType::kInt64, &value, to.type, to.At(index), 1);
}

absl::Status ShapeOf(const KernelContext& op) {
  for (int axis = 0; axis < op.shape(0).rank(); ++axis) {
    StoreInt(op.shape(0)[axis], op.output(), axis);
  }
  return absl::OkStatus();
}

absl::Status Rank(const KernelContext& op) {
  StoreInt(op.shape(0).rank(), op.output(), 0);
  return absl::OkStatus();
}

absl::Status Fill(const KernelContext& op) {
  Filler(op.input(0)).Fill(op.output());
  return absl::OkStatus();
}

absl::Status Range(const KernelContext& op) {
  const auto& attrs = op.attrs<RangeAttrs>();
  // Unsigned, since the step after the last value may overflow.
  auto value = static_cast<uint64_t>(attrs.start);
  Pace pace(op);
  for (int64_t i = 0, size = op.output().size(); i < size; ++i) {
    NNRT_RETURN_IF_ERROR(pace.Step());
    StoreInt(static_cast<int64_t>(value), op.output(), i);
    value += static_cast<uint64_t>(attrs.delta);
  }
  return absl::OkStatus();
}

absl::Status ConstantOfShape(const KernelContext& op) {
  const std::vector<float>& value = op.attrs<ConstantOfShapeAttrs>().value;
  Filler(value.empty() ? 0 : value[0], op.output()).Fill(op.output());
  return absl::OkStatus();
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_SHAPE, Domain::kRaw, ShapeOf},
    {OH_NN_OPS_RANK, Domain::kRaw, Rank},
    {OH_NN_OPS_FILL, Domain::kBytes, Fill},
    {OH_NN_OPS_RANGE, Domain::kRaw, Range},
    {OH_NN_OPS_CONSTANT_OF_SHAPE, Domain::kBytes, ConstantOfShape},
};

}  // namespace

Kernels GenerateKernels() { return kKernels; }

}  // namespace nnrt::reference
