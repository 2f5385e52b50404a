#include "ops/shape/blocks.h"

#include <array>

#include "graph/limits.h"
#include "ops/nn/window.h"
#include "ops/shape/extents.h"

namespace nnrt {

namespace {

// Either side of DepthToSpace is these six axes in some order.
enum Part : uint8_t {
  kBatch,
  kChannel,
  kRow,
  kColumn,
  kBlockRow,
  kBlockColumn
};
using Order = std::array<Part, 6>;

// By layout: NCHW, then NHWC.
constexpr Order kSpaceOrders[] = {
    {kBatch, kChannel, kRow, kBlockRow, kColumn, kBlockColumn},
    {kBatch, kRow, kBlockRow, kColumn, kBlockColumn, kChannel}};
constexpr Order kDcrOrders[] = {
    {kBatch, kBlockRow, kBlockColumn, kChannel, kRow, kColumn},
    {kBatch, kRow, kColumn, kBlockRow, kBlockColumn, kChannel}};
constexpr Order kCrdOrders[] = {
    {kBatch, kChannel, kBlockRow, kBlockColumn, kRow, kColumn},
    {kBatch, kRow, kColumn, kChannel, kBlockRow, kBlockColumn}};

absl::StatusOr<Shape> DepthBlockShape(const OpView& op, int channel_axis) {
  const int64_t block = AttrsOf<DepthBlockAttrs>(op.node()).block_size;
  const bool to_space = op.node().type() == OH_NN_OPS_DEPTH_TO_SPACE;
  Shape shape = op.shape(0);
  for (int axis = 1; axis < shape.rank(); ++axis) {
    const int64_t factor = axis == channel_axis ? block * block : block;
    if ((axis == channel_axis) != to_space) {
      shape[axis] = ScaleExtent(shape[axis], factor);
    } else if (MayDivide(shape[axis], factor)) {
      shape[axis] = DivideExtent(shape[axis], factor);
    } else {
      return op.ShapeError(
          0, absl::StrCat("a multiple of ", factor, " on axis ", axis));
    }
  }
  return shape;
}

absl::Status CheckBatchBlock(const OpView& op, const char* margins_name) {
  const auto& attrs = AttrsOf<BatchBlockAttrs>(op.node());
  if (attrs.block_shape.empty()) {
    return InvalidError("parameter 'block_shape' is missing");
  }
  NNRT_RETURN_IF_ERROR(CheckWindowList("block_shape", attrs.block_shape, 2, 1));
  NNRT_RETURN_IF_ERROR(CheckWindowList(margins_name, attrs.margins, 4, 0));
  return op.CheckRank(0, 4);
}

}  // namespace

absl::Status DepthBlockBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(CheckInRange("block_size",
                                    attrs_as<DepthBlockAttrs>().block_size, 1,
                                    kMaxWindowValue));
  NNRT_RETURN_IF_ERROR(op.CheckRank(0, 4));
  const OH_NN_Format format = op.input(0).format;
  const Shape& declared = op.declared().shape;
  const auto fits = [&](const absl::StatusOr<Shape>& shape) {
    return shape.ok() && Merge(*shape, declared);
  };
  absl::StatusOr<Shape> shape =
      DepthBlockShape(op, format == OH_NN_FORMAT_NHWC ? 3 : 1);
  if (format != OH_NN_FORMAT_NHWC && format != OH_NN_FORMAT_NCHW &&
      declared.has_rank()) {
    const absl::StatusOr<Shape> nhwc = DepthBlockShape(op, 3);
    if (fits(nhwc) && !fits(shape)) return op.Yield(*nhwc);
    // The extents that a run brings may still rule NCHW out.
    if (fits(nhwc) && op.shape(0).Product(1, 4) == kDynamic) {
      return op.Yield(Join(*shape, *nhwc));
    }
  }
  return shape.ok() ? op.Yield(*std::move(shape)) : shape.status();
}

absl::Status BatchToSpaceNDBuilder::Check(const Operands& operands) const {
  for (const uint32_t index : operands.params) {
    const Tensor& param = operands.tensors[index];
    if (param.role == OH_NN_BATCH_TO_SPACE_ND_CROPS &&
        param.shape.NumElements() < 4) {
      return OperandError("crops", absl::StrCat("tensor ", index), "4 elements",
                          param.shape.ToString());
    }
  }
  return absl::OkStatus();
}

absl::Status BatchToSpaceNDBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(CheckBatchBlock(op, "crops"));
  const std::vector<int64_t>& block = attrs().block_shape;
  Shape shape = op.shape(0);
  if (!MayDivide(shape[0], block[0] * block[1])) {
    return op.ShapeError(
        0, absl::StrCat("a batch that is a multiple of ", block[0] * block[1]));
  }
  shape[0] = DivideExtent(shape[0], block[0] * block[1]);
  for (const int i : {0, 1}) {
    const int64_t whole = ScaleExtent(shape[1 + i], block[i]);
    const int64_t cropped = attrs().margin(2 * i) + attrs().margin(2 * i + 1);
    if (whole != kDynamic && cropped > whole) {
      return InvalidError("'crops': expected at most ", whole,
                          " in all on axis ", 1 + i, ", found ", cropped);
    }
    shape[1 + i] = GrowExtent(whole, -cropped);
  }
  return op.Yield(std::move(shape));
}

absl::Status SpaceToBatchNDBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(CheckBatchBlock(op, "paddings"));
  const std::vector<int64_t>& block = attrs().block_shape;
  Shape shape = op.shape(0);
  shape[0] = ScaleExtent(shape[0], block[0] * block[1]);
  for (const int i : {0, 1}) {
    const int64_t padded = GrowExtent(
        shape[1 + i], attrs().margin(2 * i) + attrs().margin(2 * i + 1));
    if (!MayDivide(padded, block[i])) {
      return op.ShapeError(
          0, absl::StrCat("a multiple of ", block[i], " on axis ", 1 + i,
                          " once it is padded"));
    }
    shape[1 + i] = DivideExtent(padded, block[i]);
  }
  return op.Yield(std::move(shape));
}

DepthBlockWalk WalkOfDepthBlocks(const OpView& op) {
  const auto [block, mode] = AttrsOf<DepthBlockAttrs>(op.node());
  const bool to_space = op.node().type() == OH_NN_OPS_DEPTH_TO_SPACE;
  const Shape& space = to_space ? op.output().shape : op.shape(0);
  const Shape& depth = to_space ? op.shape(0) : op.output().shape;
  // The shapes show the layout that inference chose.
  const int nhwc = space[1] == depth[1] * block ? 1 : 0;
  const Dims extents = {space[0],        space[1 + 2 * nhwc],
                        depth[2 - nhwc], depth[3 - nhwc],
                        block,           block};
  const Order& depth_order =
      (mode == DepthOrder::kDcr ? kDcrOrders : kCrdOrders)[nhwc];
  const Order& from = to_space ? depth_order : kSpaceOrders[nhwc];
  const Order& to = to_space ? kSpaceOrders[nhwc] : depth_order;

  Dims strides_by_part(from.size());
  int64_t stride = 1;
  for (auto part = from.rbegin(); part != from.rend(); ++part) {
    strides_by_part[*part] = stride;
    stride *= extents[*part];
  }
  DepthBlockWalk walk;
  for (const Part part : to) {
    walk.shape.dims().push_back(extents[part]);
    walk.strides.push_back(strides_by_part[part]);
  }
  return walk;
}

}  // namespace nnrt
