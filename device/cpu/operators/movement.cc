// Operators that only move elements. Most become views, and cost nothing until
// a reader needs them dense.
#include <algorithm>

#include "device/cpu/operators/lowering.h"
#include "ops/shape/concat.h"

namespace nnrt::cpu {

namespace {

// Whether the bytes of the input mean the same in the output.
bool KeepsMeaning(const TensorView& input, const TensorView& output) {
  if (input.quantization == nullptr || output.quantization == nullptr) {
    return input.quantization == output.quantization;
  }
  return !input.quantization->per_channel() &&
         *input.quantization == *output.quantization;
}

bool KnowsAllButFirstInput(const OpView& op) {
  for (int i = 1; i < op.num_inputs(); ++i) {
    if (op.has_input(i) && op.input(i).data == nullptr) return false;
  }
  return true;
}

// One known index selects a slice.
bool LowerGather(Planner& planner, const OpView& op) {
  if (!KnowsAllButFirstInput(op) || op.input(1).size() != 1 ||
      !KeepsMeaning(op.input(0), op.output()))
    return false;
  const int axis =
      *NormalizeAxis("axis", op.input(2).Int(0), op.shape(0).rank());
  const int64_t extent = op.shape(0)[axis];
  const int64_t index = op.input(1).Int(0);
  if (index < -extent || index >= extent) return false;
  Strided slice = planner.Read(op.node().inputs[0]);
  slice.ref =
      slice.At((index < 0 ? index + extent : index) * slice.strides[axis]);
  slice.shape[axis] = 1;
  planner.Alias(op.node().outputs[0], *slice.Reshaped(op.output().shape));
  return true;
}

bool LowerConcat(Planner& planner, const OpView& op) {
  const auto keeps_meaning = [&](const TensorView& input) {
    return KeepsMeaning(input, op.output());
  };
  if (op.output().shape.rank() == 0 ||
      !std::all_of(op.inputs().begin(), op.inputs().end(), keeps_meaning))
    return false;
  const int axis = *NormalizeAxis("axis", AttrsOf<ConcatAttrs>(op.node()).axis,
                                  op.shape(0).rank());
  const Strided whole = planner.Write(op.node().outputs[0]);
  int64_t start = 0;
  for (int i = 0; i < op.num_inputs(); start += op.shape(i++)[axis]) {
    if (op.input(i).size() == 0) continue;
    const Strided part = planner.Read(op.node().inputs[i]);
    // Its producer may have written it in place.
    if (part.ref.storage == whole.ref.storage) continue;
    planner.Emit("concat", CopyTask(planner.target(), part,
                                    {whole.At(start * whole.strides[axis]),
                                     whole.type, part.shape, whole.strides}));
  }
  return true;
}

constexpr Lowering kLowerings[] = {
    {OH_NN_OPS_CONCAT, LowerConcat},
    {OH_NN_OPS_GATHER, LowerGather},
};

}  // namespace

bool LowerView(Planner& planner, const OpView& op) {
  const Node& node = op.node();
  if (!KnowsAllButFirstInput(op)) return false;
  for (int i = 0; i < op.num_outputs(); ++i) {
    if (!KeepsMeaning(op.input(0), op.output(i))) return false;
  }
  const Strided input = planner.Read(node.inputs[0]);
  if (SignatureOf(node).Has(kReshapes)) {
    const std::optional<Strided> view = input.Reshaped(op.output().shape);
    planner.Alias(node.outputs[0],
                  view ? *view
                       : Strided::Dense(planner.ReadDense(node.inputs[0]),
                                        input.type, op.output().shape));
    return true;
  }
  for (int i = 0; i < op.num_outputs(); ++i) {
    const Selection selection = *BuilderOf(node).Select(op, i);
    planner.Alias(node.outputs[i],
                  {input.At(selection.Offset(input.strides)), input.type,
                   op.output(i).shape, selection.Strides(input.strides)});
  }
  return true;
}

Lowerings MovementLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
