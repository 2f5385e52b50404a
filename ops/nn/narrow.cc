#include "ops/nn/narrow.h"

#include <algorithm>

#include "graph/limits.h"
#include "ops/shape/extents.h"

namespace nnrt {

namespace {

absl::StatusOr<NarrowMatrix> CheckedMatrix(const OpView& op) {
  const auto& attrs = AttrsOf<NarrowAttrs>(op.node());
  NNRT_RETURN_IF_ERROR(CheckInRange("format", static_cast<int>(attrs.format), 0,
                                    kWeightFormatCount - 1));
  NNRT_RETURN_IF_ERROR(CheckInRange("block", attrs.block, 0, kMaxElements));
  const WeightTraits& traits = TraitsOf(attrs.format);
  if (op.input(1).type != traits.type || op.input(1).quantization != nullptr) {
    return op.InputError(1, absl::StrCat("plain ", Name(traits.type)),
                         Name(op.input(1).type));
  }
  if (attrs.block % traits.per_element() != 0) {
    return InvalidError("'block' must hold whole bytes, and is ", attrs.block);
  }
  NNRT_RETURN_IF_ERROR(op.CheckRank(1, 2));
  NNRT_RETURN_IF_ERROR(CheckInRange("blocks", static_cast<int>(attrs.blocks), 0,
                                    kBlockFormatCount));
  if (attrs.blocks != BlockFormat::kNone) {
    if (attrs.format != WeightFormat::kUint8 || attrs.transposed ||
        op.has_input(2) || op.has_input(3)) {
      return InvalidError("'blocks' takes rows of UINT8, and no scales");
    }
    if (const int bytes = TraitsOf(attrs.blocks).bytes;
        !MayDivide(op.shape(1)[1], bytes)) {
      return op.ShapeError(1,
                           absl::StrCat("rows of blocks of ", bytes, " bytes"));
    }
  }
  const NarrowMatrix matrix(op);
  const Shape blocks = {matrix.rows(),
                        matrix.depth() == kDynamic
                            ? kDynamic
                            : CeilDiv(matrix.depth(), matrix.block())};
  for (const int input : {2, 3}) {
    if (!op.has_input(input)) continue;
    if (!traits.is_scaled) return InvalidError("a float format has no scales");
    const std::optional<Shape> wider = Broadcast(blocks, op.shape(input));
    if (!wider || !Merge(*wider, blocks)) {
      return op.ShapeError(input,
                           "a shape that broadcasts to " + blocks.ToString());
    }
  }
  return matrix;
}

}  // namespace

NarrowMatrix::PerBlock::PerBlock(const OpView& op, int input, float absent)
    : fallback(absent) {
  if (!op.has_input(input) || op.input(input).data == nullptr) return;
  const Shape& shape = op.shape(input);
  const int64_t blocks = shape.rank() > 0 ? shape.back() : 1;
  data = op.input(input).As<float>();
  row_stride = shape.NumElements() > blocks ? blocks : 0;
  block_stride = blocks > 1 ? 1 : 0;
}

NarrowMatrix::NarrowMatrix(const OpView& op)
    : format_(AttrsOf<NarrowAttrs>(op.node()).format),
      blocks_(AttrsOf<NarrowAttrs>(op.node()).blocks),
      codes_(op.input(1).data),
      scales_(op, 2, 1),
      zero_points_(op, 3, TraitsOf(format_).middle),
      has_zero_points_(op.has_input(3)) {
  const auto& attrs = AttrsOf<NarrowAttrs>(op.node());
  const Shape& shape = op.shape(1);
  const int64_t elements = shape[attrs.transposed ? 0 : 1];
  rows_ = shape[attrs.transposed ? 1 : 0];
  depth_ = elements == kDynamic ? kDynamic
                                : elements * TraitsOf(format_).per_element();
  if (blocks_ != BlockFormat::kNone && depth_ != kDynamic) {
    depth_ = elements / TraitsOf(blocks_).bytes * TraitsOf(blocks_).weights;
  }
  block_ = attrs.block > 0 ? attrs.block : std::max<int64_t>(depth_, 1);
  row_stride_ = attrs.transposed ? 1 : elements;
  depth_stride_ = attrs.transposed ? rows_ : 1;
}

NarrowMatrix::NarrowMatrix(WeightFormat format, int64_t rows, int64_t depth,
                           const void* codes, const float* scales,
                           const float* zero_points)
    : format_(format),
      codes_(codes),
      scales_(scales),
      zero_points_(zero_points),
      has_zero_points_(TraitsOf(format).is_scaled),
      rows_(rows),
      depth_(depth),
      block_(depth),
      row_stride_(depth),
      depth_stride_(1) {}

void NarrowMatrix::DecodeRow(int64_t row, float* to) const {
  const WeightTraits& traits = TraitsOf(format_);
  int64_t at = row * row_stride_;
  if (blocks_ != BlockFormat::kNone) {
    return DecodeBlocks(blocks_, static_cast<const std::byte*>(codes_) + at,
                        depth_, to);
  }
  for (int64_t k = 0; k < depth_; at += depth_stride_) {
    uint64_t element = traits.element_bytes() == 1
                           ? static_cast<const uint8_t*>(codes_)[at]
                       : traits.element_bytes() == 2
                           ? static_cast<const uint16_t*>(codes_)[at]
                           : static_cast<const uint32_t*>(codes_)[at];
    for (int i = 0; i < traits.per_element(); ++i, element >>= traits.bits) {
      to[k++] = traits.decode(element & ((uint64_t{1} << traits.bits) - 1));
    }
  }
  for (int64_t k = 0; traits.is_scaled && k < depth_; k += block_) {
    const float scale = Scale(row, k / block_);
    const float zero = ZeroPoint(row, k / block_);
    std::for_each(to + k, to + std::min(k + block_, depth_),
                  [=](float& weight) { weight = (weight - zero) * scale; });
  }
}

absl::Status BlockMatMulBuilder::Infer(const OpView& op) const {
  NNRT_ASSIGN_OR_RETURN(const NarrowMatrix matrix, CheckedMatrix(op));
  NNRT_RETURN_IF_ERROR(op.CheckMinRank(0, 1));
  Shape shape = op.shape(0);
  if (!MayEqual(shape.back(), matrix.depth())) {
    return op.ShapeError(0, absl::StrCat("rows of ", matrix.depth()));
  }
  shape[shape.rank() - 1] = matrix.rows();
  return op.Yield(std::move(shape));
}

absl::Status BlockGatherBuilder::Infer(const OpView& op) const {
  NNRT_ASSIGN_OR_RETURN(const NarrowMatrix matrix, CheckedMatrix(op));
  return op.Yield(Shape(op.shape(0)).Append({matrix.depth()}));
}

}  // namespace nnrt
