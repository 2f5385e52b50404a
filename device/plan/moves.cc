#include "device/plan/moves.h"

#include <optional>

#include "ops/shape/concat.h"

namespace nnrt {

void AliasView(MemoryPlanner& planner, const OpView& op) {
  const Node& node = op.node();
  const Strided input = planner.Read(node.inputs[0]);
  if (SignatureOf(node).Has(kReshapes)) {
    const Shape& shape = op.output().shape;
    const std::optional<Strided> view = input.Reshaped(shape);
    return planner.Alias(node.outputs[0],
                         view
                             ? *view
                             : Strided::Dense(planner.ReadDense(node.inputs[0]),
                                              input.type, shape));
  }
  for (int i = 0; i < op.num_outputs(); ++i) {
    const Selection selection = *BuilderOf(node).Select(op, i);
    planner.Alias(node.outputs[i],
                  {input.At(selection.Offset(input.strides)), input.type,
                   op.output(i).shape, selection.Strides(input.strides)});
  }
}

void AliasFill(MemoryPlanner& planner, const OpView& op) {
  planner.Alias(
      op.node().outputs[0],
      BroadcastTo(planner.Read(op.node().inputs[0]), op.output().shape));
}

std::vector<Move> ConcatMoves(MemoryPlanner& planner, const OpView& op) {
  const int axis = *NormalizeAxis("axis", AttrsOf<ConcatAttrs>(op.node()).axis,
                                  op.shape(0).rank());
  const std::optional<Strided> grown = planner.Grow(op.node().outputs[0]);
  const Strided whole = grown ? *grown : planner.Write(op.node().outputs[0]);
  std::vector<Move> moves;
  int64_t start = 0;
  for (int i = 0; i < op.num_inputs(); start += op.shape(i++)[axis]) {
    if (op.input(i).size() == 0 || (grown && i == 0)) continue;
    const Strided part = planner.Read(op.node().inputs[i]);
    // Its producer may have written it in place.
    if (part.ref.storage == whole.ref.storage) continue;
    moves.push_back({part, SliceOf(whole, axis, start, part.shape[axis])});
  }
  return moves;
}

// Each axis becomes two, of which the first repeats the second.
Move TileMove(MemoryPlanner& planner, const OpView& op) {
  Strided input = planner.Read(op.node().inputs[0]);
  const Strided y = planner.Write(op.node().outputs[0]);
  const int added = y.shape.rank() - input.shape.rank();
  input = BroadcastTo(input, Shape(Dims(added, 1)).Append(input.shape));
  Strided repeated = {input.ref, input.type};
  for (int axis = 0; axis < y.shape.rank(); ++axis) {
    const int64_t extent = input.shape[axis];
    repeated.shape.Append({y.shape[axis] / extent, extent});
    repeated.strides.insert(repeated.strides.end(), {0, input.strides[axis]});
  }
  return {repeated, Strided::Dense(y.ref, y.type, repeated.shape)};
}

}  // namespace nnrt
