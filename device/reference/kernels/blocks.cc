#include "ops/shape/blocks.h"

#include <cstring>

#include "device/reference/filler.h"
#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"
#include "device/reference/pace.h"

namespace nnrt::reference {

namespace {

absl::Status MoveDepthBlocks(const KernelContext& op) {
  if (op.output().size() == 0) return absl::OkStatus();
  const auto [shape, strides] = WalkOfDepthBlocks(op);
  CopyStrided(op.input(0).At(0), strides,
              {op.output().type, shape, op.output().data});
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
