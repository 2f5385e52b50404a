// Operators that move blocks of pixels to or from the channels or the batch.
#ifndef NNRT_OPS_SHAPE_BLOCKS_H_
#define NNRT_OPS_SHAPE_BLOCKS_H_

#include <vector>

#include "ops/op_builder.h"

namespace nnrt {

// Which changes slower along the channels: the position in the block (DCR), or
// the channel of the image (CRD).
enum class DepthOrder : int32_t { kDcr, kCrd };

struct DepthBlockAttrs {
  int64_t block_size = 0;
  DepthOrder mode = DepthOrder::kDcr;
};

// The layout is the input's format. Without one it is NCHW, unless only NHWC
// gives the declared output.
class DepthBlockBuilder : public OpBuilder {
 public:
  absl::Status Infer(const OpView& op) const override;
};

class DepthToSpaceBuilder final
    : public Builder<DepthToSpaceBuilder, DepthBlockAttrs, DepthBlockBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_DEPTH_TO_SPACE,
      .name = "DepthToSpace",
      .summary =
          "Spreads each pixel's channels over a square block, in DCR (mode 0) "
          "or CRD (1) order.",
      .inputs = {In("x")},
      .outputs = {Out("y")},
      .params = {Param<&Attrs::block_size>("block_size",
                                           OH_NN_DEPTH_TO_SPACE_BLOCK_SIZE),
                 Param<&Attrs::mode>("mode", OH_NN_DEPTH_TO_SPACE_MODE)
                     .AnyCount()
                     .UpTo(1)},
      .traits = kMovesData};
};

class SpaceToDepthBuilder final
    : public Builder<SpaceToDepthBuilder, DepthBlockAttrs, DepthBlockBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_SPACE_TO_DEPTH,
      .name = "SpaceToDepth",
      .summary = "The inverse of DepthToSpace in DCR order.",
      .inputs = {In("x")},
      .outputs = {Out("y")},
      .params = {Param<&Attrs::block_size>("block_size",
                                           OH_NN_SPACE_TO_DEPTH_BLOCK_SIZE)},
      .traits = kMovesData};
};

// The output of either, which is not empty, as a view of its dense input.
struct DepthBlockWalk {
  Shape shape;
  Dims strides;
};
DepthBlockWalk WalkOfDepthBlocks(const OpView& op);

struct BatchBlockAttrs {
  std::vector<int64_t> block_shape;
  // The crops or the paddings: top, bottom, left, right. Empty means zeros.
  std::vector<int64_t> margins;

  int64_t margin(int side) const { return margins.empty() ? 0 : margins[side]; }
};

class BatchToSpaceNDBuilder final
    : public Builder<BatchToSpaceNDBuilder, BatchBlockAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_BATCH_TO_SPACE_ND,
      .name = "BatchToSpaceND",
      .summary =
          "Interleaves the images of x [N, H, W, C] in blocks, and crops the "
          "result.",
      .inputs = {In("x")},
      .outputs = {Out("y")},
      .params = {Param<&Attrs::block_shape>("block_shape",
                                            OH_NN_BATCH_TO_SPACE_ND_BLOCKSIZE)
                     .Appends(),
                 Param<&Attrs::margins>("crops",
                                        OH_NN_BATCH_TO_SPACE_ND_CROPS)},
      .traits = kMovesData};

  absl::Status Infer(const OpView& op) const override;

 private:
  absl::Status Check(const Operands& operands) const override;
};

class SpaceToBatchNDBuilder final
    : public Builder<SpaceToBatchNDBuilder, BatchBlockAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_SPACE_TO_BATCH_ND,
      .name = "SpaceToBatchND",
      .summary =
          "Pads x [N, H, W, C] with zeros, and makes an image of each position "
          "in the block.",
      .inputs = {In("x")},
      .outputs = {Out("y")},
      .params = {Param<&Attrs::block_shape>("block_shape",
                                            OH_NN_SPACE_TO_BATCH_ND_BLOCK_SHAPE)
                     .Count(2)
                     .Rank(1)
                     .Appends(),
                 Param<&Attrs::margins>("paddings",
                                        OH_NN_SPACE_TO_BATCH_ND_PADDINGS)
                     .Count(4)
                     .Rank(2)},
      .traits = kMovesData};

  absl::Status Infer(const OpView& op) const override;
};

using BlockOps = OpList<DepthToSpaceBuilder, SpaceToDepthBuilder,
                        BatchToSpaceNDBuilder, SpaceToBatchNDBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_SHAPE_BLOCKS_H_
