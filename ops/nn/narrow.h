// Operators on weights that stay narrow. DataType is the public enum, so the
// weights are plain integers beside their scales.
#ifndef NNRT_OPS_NN_NARROW_H_
#define NNRT_OPS_NN_NARROW_H_

#include "graph/block_format.h"
#include "graph/weight_format.h"
#include "ops/extension_types.h"
#include "ops/op_builder.h"

namespace nnrt {

struct NarrowAttrs {
  WeightFormat format = WeightFormat::kFloat16;
  // How many weights of a row share a scale; 0 for all.
  int64_t block = 0;
  bool transposed = false;
  // The codes are bytes of such blocks, and all else is in those. A device may
  // then round each 32 of a product's inputs to 8 bits.
  BlockFormat blocks = BlockFormat::kNone;
};

// The matrix [rows, depth] that a node's inputs from 1 on stand for.
class NarrowMatrix {
 public:
  // The weights have rank 2. For values, all shapes are static too.
  explicit NarrowMatrix(const OpView& op);
  // Dense rows, with a scale and a zero point for each if the format has such.
  NarrowMatrix(WeightFormat format, int64_t rows, int64_t depth,
               const void* codes, const float* scales,
               const float* zero_points);

  WeightFormat format() const { return format_; }
  BlockFormat blocks() const { return blocks_; }
  int64_t rows() const { return rows_; }
  int64_t depth() const { return depth_; }
  int64_t block() const { return block_; }
  bool has_zero_points() const { return has_zero_points_; }

  // In elements of the tensor.
  int64_t row_stride() const { return row_stride_; }
  int64_t depth_stride() const { return depth_stride_; }

  float Scale(int64_t row, int64_t block) const {
    return scales_.At(row, block);
  }
  float ZeroPoint(int64_t row, int64_t block) const {
    return zero_points_.At(row, block);
  }
  void DecodeRow(int64_t row, float* to) const;

 private:
  struct PerBlock {
    PerBlock(const OpView& op, int input, float absent);
    explicit PerBlock(const float* by_row) : data(by_row), row_stride(1) {}

    float At(int64_t row, int64_t block) const {
      return data != nullptr ? data[row * row_stride + block * block_stride]
                             : fallback;
    }

    const float* data = nullptr;
    int64_t row_stride = 0;
    int64_t block_stride = 0;
    float fallback = 0;
  };

  WeightFormat format_;
  BlockFormat blocks_ = BlockFormat::kNone;
  const void* codes_;
  PerBlock scales_;
  PerBlock zero_points_;
  bool has_zero_points_;
  int64_t rows_;
  int64_t depth_;
  int64_t block_;
  int64_t row_stride_;
  int64_t depth_stride_;
};

constexpr Signature OnNarrowWeights(OpType type, const char* name,
                                    const char* summary, InputSpec first) {
  constexpr TypeSet kReal = {DataType::kFloat32};
  return {.type = type,
          .name = name,
          .summary = summary,
          .inputs = {first,
                     In("codes",
                        {DataType::kFloat16, DataType::kUint16, DataType::kInt8,
                         DataType::kUint8, DataType::kFloat32}),
                     In("scales", kReal).Optional(),
                     In("zero_points", kReal).Optional()},
          .outputs = {Out("y").Type(DataType::kFloat32)},
          .params = {Extension<&NarrowAttrs::format>("format").UpTo(
                         kWeightFormatCount - 1),
                     Extension<&NarrowAttrs::block>("block"),
                     Extension<&NarrowAttrs::transposed>("transposed"),
                     Extension<&NarrowAttrs::blocks>("blocks").UpTo(
                         kBlockFormatCount)}};
}

class BlockMatMulBuilder final
    : public Builder<BlockMatMulBuilder, NarrowAttrs> {
 public:
  static constexpr Signature kSignature =
      OnNarrowWeights(kOpBlockMatMul, "BlockMatMul",
                      "x [.., K] times the transpose of [N, K] [narrow "
                      "weights](architecture.md#narrow-weights).",
                      In("x", {DataType::kFloat32}));

  absl::Status Infer(const OpView& op) const override;
};

class BlockGatherBuilder final
    : public Builder<BlockGatherBuilder, NarrowAttrs> {
 public:
  static constexpr Signature kSignature = OnNarrowWeights(
      kOpBlockGather, "BlockGather",
      "Rows of [N, K] [narrow weights](architecture.md#narrow-weights). A "
      "negative index counts from the end.",
      In("indices", kIndices));

  absl::Status Infer(const OpView& op) const override;
};

using NarrowOps = OpList<BlockMatMulBuilder, BlockGatherBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_NN_NARROW_H_
