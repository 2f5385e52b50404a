#include <algorithm>
#include <map>

#include "device/cpu/operators/integer/lowering.h"
#include "device/reference/evaluate.h"
#include "ops/elementwise/binary.h"

namespace nnrt::cpu {

namespace {

// Any function of one byte is a table, which the reference kernel fills.
// `tables` has those of the node's inputs.
bool AddTable(Planner& planner, const Node& node,
              std::map<TensorId, ByteTable>& tables) {
  BoundNode all = planner.stage().Bind(node);
  ByteTable table;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (!tables.contains(node.inputs[i])) return false;
    all.input(i).shape = {std::ssize(table)};
    all.input(i).data = tables[node.inputs[i]].data();
  }
  all.output(0).shape = {std::ssize(table)};
  all.output(0).data = table.data();
  if (!HasOneEntry(all.output(0)) ||
      !reference::EvaluateConstant(all.view()).ok()) {
    return false;
  }
  tables[node.outputs[0]] = table;
  return true;
}

bool IsOnBytes(const Node& node) {
  return std::ranges::count(IntegerElementwiseLowerings(), node.type(),
                            &Lowering::type) > 0;
}

// It takes in what follows from the same byte, such as x * sigmoid(x).
bool LowerTable(Planner& planner, const OpView& op) {
  std::map<TensorId, ByteTable> tables = {{op.node().inputs[0], AllBytes()}};
  if (!HasOneEntry(op.input(0)) || !AddTable(planner, op.node(), tables)) {
    return false;
  }
  TensorId output = op.node().outputs[0];
  while (const Node* next = planner.stage().SoleReader(output)) {
    if (!IsOnBytes(*next) || !AddTable(planner, *next, tables)) break;
    planner.Absorb(*next);
    output = next->outputs[0];
  }
  const Ref x = planner.ReadDense(op.node().inputs[0]);
  const Ref y = planner.Write(output).ref;
  planner.MayOverwrite(x, y);
  planner.Emit("table", TableTask(tables[output], x, y, op.output().size()));
  return true;
}

bool LowerArithmetic(Planner& planner, const OpView& op) {
  const TensorView& output = op.output();
  if (!HasOneEntry(op.input(0)) || !HasOneEntry(op.input(1)) ||
      !HasOneEntry(output)) {
    return false;
  }
  const Node& node = op.node();
  ByteArithmetic function = {
      .x = CodeOf(op.input(0)),
      .y = CodeOf(op.input(1)),
      .rounding =
          RoundingOf(output, AttrsOf<ArithmeticAttrs>(node).activation)};
  if (node.type() == OH_NN_OPS_MUL) {
    function.product =
        StepsPer(ScaleOf(op.input(0)) * ScaleOf(op.input(1)), output);
  } else {
    function.a = StepsPer(ScaleOf(op.input(0)), output);
    function.b = StepsPer(ScaleOf(op.input(1)), output);
    // Larger terms could cancel to less than float32 has lost of them.
    constexpr float kLargestFactor = 4096;
    if (std::max(function.a, function.b) > kLargestFactor) return false;
    if (node.type() == OH_NN_OPS_SUB) function.b = -function.b;
  }
  const auto read = [&](int input) -> Strided {
    const Strided value = Strided::Dense(planner.ReadDense(node.inputs[input]),
                                         output.type, op.shape(input));
    return {value.ref, value.type, output.shape, value.StridesAs(output.shape)};
  };
  Strided x = read(0);
  Strided y = read(1);
  Strided result = planner.Write(node.outputs[0]);
  for (const Strided* input : {&x, &y}) {
    if (input->IsDense()) planner.MayOverwrite(input->ref, result.ref);
  }
  Dims extents = output.shape.dims();
  Coalesce(extents, {&x.strides, &y.strides, &result.strides}, 2);
  planner.Emit("integer binary", [=, loop = MatrixLoop(extents),
                                  kernels = &BestIntegerKernels()](
                                     const Frame& frame) {
    loop.Run(frame.workers, 2 * kMoveCost, [&](const MatrixLoop::Piece& piece) {
      const auto rows_of = [&](const Strided& value) -> ByteRows {
        return {frame.Get<uint8_t>(value.At(loop.Offset(piece, value.strides))),
                value.strides.end()[-2], value.strides.back()};
      };
      kernels->arithmetic(
          function, rows_of(x), rows_of(y),
          frame.Get<uint8_t>(result.At(loop.Offset(piece, result.strides))),
          piece.rows.size(), piece.columns.size());
    });
    return absl::OkStatus();
  });
  return true;
}

constexpr Lowering kLowerings[] = {
    {OH_NN_OPS_ADD, LowerArithmetic},     {OH_NN_OPS_MUL, LowerArithmetic},
    {OH_NN_OPS_SUB, LowerArithmetic},     {OH_NN_OPS_ABS, LowerTable},
    {OH_NN_OPS_CLIP, LowerTable},         {OH_NN_OPS_ERF, LowerTable},
    {OH_NN_OPS_EXP, LowerTable},          {OH_NN_OPS_GELU, LowerTable},
    {OH_NN_OPS_HARD_SIGMOID, LowerTable}, {OH_NN_OPS_HSWISH, LowerTable},
    {OH_NN_OPS_LEAKY_RELU, LowerTable},   {OH_NN_OPS_NEG, LowerTable},
    {OH_NN_OPS_RELU, LowerTable},         {OH_NN_OPS_RELU6, LowerTable},
    {OH_NN_OPS_SIGMOID, LowerTable},      {OH_NN_OPS_SWISH, LowerTable},
    {OH_NN_OPS_TANH, LowerTable},         {OH_NN_OPS_RSQRT, LowerTable},
    {OH_NN_OPS_SQRT, LowerTable},         {OH_NN_OPS_LOG, LowerTable},
    {kOpRealFunction, LowerTable},
};

}  // namespace

Lowerings IntegerElementwiseLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
