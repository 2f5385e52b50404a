// Operators that are strided views, or copies between such.
#include "device/gpu/operators/lowering.h"
#include "device/gpu/support.h"
#include "device/plan/moves.h"
#include "device/reference/filler.h"
#include "ops/shape/blocks.h"
#include "ops/shape/concat.h"
#include "ops/shape/generate.h"

namespace nnrt::gpu {

namespace {

void LowerConcat(Planner& planner, const OpView& op) {
  for (const Move& move : ConcatMoves(planner, op)) {
    planner.EmitCopy(move.from, move.to);
  }
}

void LowerStack(Planner& planner, const OpView& op) {
  const Strided whole = planner.Write(op.node().outputs[0]);
  const int axis = *NormalizeAxis("axis", AttrsOf<ConcatAttrs>(op.node()).axis,
                                  whole.shape.rank());
  for (int i = 0; i < op.num_inputs(); ++i) {
    planner.EmitCopy(planner.Read(op.node().inputs[i]),
                     SliceOf(whole, axis, i, 1));
  }
}

const char* RefuseScalars(const OpView& op) {
  return op.shape(0).has_rank() && op.shape(0).rank() == 0
             ? "the GPU joins no scalars"
             : "";
}

void LowerTile(Planner& planner, const OpView& op) {
  const Move move = TileMove(planner, op);
  planner.EmitCopy(move.from, move.to);
}

void LowerDepthBlocks(Planner& planner, const OpView& op) {
  const TensorId x = op.node().inputs[0];
  const auto [shape, strides] = WalkOfDepthBlocks(op);
  const Ref dense = planner.ReadDense(x);
  planner.EmitCopy({dense, planner.Peek(x).type, shape, strides},
                   planner.Write(op.node().outputs[0]));
}

void LowerFill(Planner& planner, const OpView& op) { AliasFill(planner, op); }

void LowerConstant(Planner& planner, const OpView& op) {
  const TensorView& y = op.output();
  const std::vector<float>& value =
      AttrsOf<ConstantOfShapeAttrs>(op.node()).value;
  int64_t element = 0;
  reference::Filler(value.empty() ? 0 : value[0], y)
      .Fill({y.type, {}, &element});
  const DataType stored = *StorageFor(y.type);
  int32_t words[2] = {};
  ConvertElements(y.type, &element, stored, words, 1);
  planner.Alias(op.node().outputs[0],
                BroadcastTo({planner.Table(words), stored}, y.shape));
}

constexpr Lowering kLowerings[] = {
    {OH_NN_OPS_CONCAT, LowerConcat, kAnyType, Lowering::kNoLists,
     RefuseScalars},
    {OH_NN_OPS_DEPTH_TO_SPACE, LowerDepthBlocks, kAnyType},
    {OH_NN_OPS_SPACE_TO_DEPTH, LowerDepthBlocks, kAnyType},
    {OH_NN_OPS_STACK, LowerStack, kAnyType},
    {OH_NN_OPS_TILE, LowerTile, kAnyType, 1},
    {OH_NN_OPS_CONSTANT_OF_SHAPE, LowerConstant, kAnyType, 0},
    {OH_NN_OPS_FILL, LowerFill, kAnyType, 1},
    {kOpProgression, nullptr, kAnyType, 0}};

}  // namespace

Lowerings MovementLowerings() { return kLowerings; }

}  // namespace nnrt::gpu
