#include "ops/shape/blocks.h"

#include <array>
#include <cstring>

#include "device/reference/filler.h"
#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"
#include "device/reference/pace.h"

namespace nnrt::reference {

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

absl::Status MoveDepthBlocks(const KernelContext& op) {
  if (op.output().size() == 0) return absl::OkStatus();
  const auto [block, mode] = op.attrs<DepthBlockAttrs>();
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
  TensorView parts = {.type = op.output().type, .data = op.output().data};
  Dims strides;
  for (const Part part : to) {
    parts.shape.dims().push_back(extents[part]);
    strides.push_back(strides_by_part[part]);
  }
  CopyStrided(op.input(0).At(0), strides, parts);
  return absl::OkStatus();
}

absl::Status MoveBatchBlocks(const KernelContext& op) {
  if (op.output().size() == 0) return absl::OkStatus();
  const auto& attrs = op.attrs<BatchBlockAttrs>();
  const bool to_space = op.node().type() == OH_NN_OPS_BATCH_TO_SPACE_ND;
  const TensorView& space = to_space ? op.output() : op.input(0);
  const TensorView& batch = to_space ? op.input(0) : op.output();
  const int64_t height = space.shape[1];
  const int64_t width = space.shape[2];
  const int64_t channels = space.shape[3];
  const Filler zero(0, op.output());
  const Shape pixels = {attrs.block_shape[0], attrs.block_shape[1],
                        space.shape[0], batch.shape[1], batch.shape[2]};
  Pace pace(op);
  for (Walk<0> at(pixels, {}); at; ++at) {
    NNRT_RETURN_IF_ERROR(pace.Step(channels));
    const Dims& index = at.index();
    const int64_t y = index[3] * pixels[0] + index[0] - attrs.margin(0);
    const int64_t x = index[4] * pixels[1] + index[1] - attrs.margin(2);
    std::byte* const in_batch = batch.At(at.position() * channels);
    if (y >= 0 && y < height && x >= 0 && x < width) {
      std::byte* const in_space =
          space.At(((index[2] * height + y) * width + x) * channels);
      std::memcpy(to_space ? in_space : in_batch,
                  to_space ? in_batch : in_space,
                  channels * SizeOf(space.type));
    } else if (!to_space) {
      zero.Fill(in_batch, channels);
    }
  }
  return absl::OkStatus();
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_DEPTH_TO_SPACE, Domain::kBytes, MoveDepthBlocks},
    {OH_NN_OPS_SPACE_TO_DEPTH, Domain::kBytes, MoveDepthBlocks},
    {OH_NN_OPS_BATCH_TO_SPACE_ND, Domain::kBytes, MoveBatchBlocks},
    {OH_NN_OPS_SPACE_TO_BATCH_ND, Domain::kBytes, MoveBatchBlocks},
};

}  // namespace

Kernels BlockKernels() { return kKernels; }

}  // namespace nnrt::reference
