// Operators that only move elements. Most become views, and cost nothing until
// a reader needs them dense.
#include <algorithm>
#include <array>
#include <atomic>

#include "device/cpu/operators/lowering.h"
#include "device/cpu/operators/padding.h"
#include "device/cpu/operators/pick.h"
#include "device/plan/moves.h"
#include "device/reference/indices.h"
#include "device/reference/loops.h"
#include "ops/shape/axes.h"
#include "ops/shape/pad.h"
#include "ops/shape/scatter.h"

namespace nnrt::cpu {

namespace {

bool KnowsAllButFirstInput(const OpView& op) {
  for (int i = 1; i < op.num_inputs(); ++i) {
    if (op.has_input(i) && op.input(i).data == nullptr) return false;
  }
  return true;
}

// One known index selects a slice, which is a view.
bool AliasSlice(Planner& planner, const OpView& op, int axis) {
  if (op.input(1).data == nullptr || op.input(1).size() != 1) return false;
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

bool LowerGather(Planner& planner, const OpView& op) {
  if (op.input(2).data == nullptr || !KeepsMeaning(op.input(0), op.output())) {
    return false;
  }
  const reference::AroundAxis split(op.shape(0), op.input(2).Int(0));
  if (AliasSlice(planner, op, split.axis)) return true;
  const Node& node = op.node();
  // It says what is wrong with an index.
  const Task complain = ReferenceTask(planner, node);
  const Ref indices = planner.ReadDense(node.inputs[1]);
  const int64_t count = op.input(1).size();
  const PickTask pick = {
      planner.ReadDense(node.inputs[0]),
      planner.Scratch(count * sizeof(int64_t)),
      planner.Read(node.outputs[0]).ref,
      split.outer,
      split.extent,
      count,
      split.inner * static_cast<int64_t>(SizeOf(op.output().type))};
  planner.Emit("gather", [=, type = op.input(1).type](const Frame& frame) {
    auto* const sources = frame.Get<int64_t>(pick.sources);
    ConvertElements(type, frame.Get<void>(indices), DataType::kInt64, sources,
                    count);
    for (int64_t& source : absl::MakeSpan(sources, count)) {
      if (source < 0) source += pick.extent;
      if (source < 0 || source >= pick.extent) return complain(frame);
    }
    return pick(frame);
  });
  return true;
}

bool LowerGatherElements(Planner& planner, const OpView& op) {
  if (!IsFloat32(op.input(0))) {
    return false;
  }
  const Node& node = op.node();
  const int axis = *NormalizeAxis(
      "axis", AttrsOf<GatherElementsAttrs>(node).axis, op.shape(0).rank());
  Strided x = planner.Read(node.inputs[0]);
  Strided indices = planner.Read(node.inputs[1]);
  Strided y = planner.Write(node.outputs[0]);
  const int64_t extent = x.shape[axis];
  const int64_t step = std::exchange(x.strides[axis], 0);
  Dims extents = y.shape.dims();
  Coalesce(extents, {&x.strides, &indices.strides, &y.strides}, 2);
  planner.Emit("gather", [=, loop = MatrixLoop(extents),
                          bound = planner.stage().Bind(node)](
                             const Frame& frame) mutable {
    std::atomic<int64_t> wrong = 0;
    std::atomic<bool> has_failed = false;
    loop.Run(frame.workers, 4 * kMoveCost, [&](MatrixLoop::Piece piece) {
      for (; piece.rows.size() > 0; ++piece.rows.begin) {
        const auto at = [&](const Strided& value) {
          return value.At(loop.Offset(piece, value.strides));
        };
        const float* from = frame.Get(at(x));
        const auto* index = frame.Get<int64_t>(at(indices));
        float* const to = frame.Get(at(y));
        for (int64_t i = 0; i < piece.columns.size();
             ++i, from += x.strides.back(), index += indices.strides.back()) {
          if (*index < -extent || *index >= extent) {
            wrong = *index;
            has_failed = true;
            return;
          }
          to[i] = from[(*index < 0 ? *index + extent : *index) * step];
        }
      }
    });
    if (!has_failed) return absl::OkStatus();
    const OpView view = bound.view();
    return InContext(view.node().FileLabel(),
                     reference::IndexError(view, 1, wrong, -extent, extent));
  });
  return true;
}

bool LowerConcat(Planner& planner, const OpView& op) {
  const auto keeps_meaning = [&](const TensorView& input) {
    return KeepsMeaning(input, op.output());
  };
  if (op.output().shape.rank() == 0 ||
      !std::all_of(op.inputs().begin(), op.inputs().end(), keeps_meaning)) {
    return false;
  }
  for (const auto& [from, to] : ConcatMoves(planner, op)) {
    planner.Emit("concat", CopyTask(planner.target(), from, to));
  }
  return true;
}

bool LowerPad(Planner& planner, const OpView& op) {
  const auto& attrs = AttrsOf<PadAttrs>(op.node());
  if (!KeepsMeaning(op.input(0), op.output()) || !KnowsAllButFirstInput(op) ||
      op.output().shape.rank() != op.shape(0).rank()) {
    return false;
  }
  const Dims pads = op.input(1).Ints();
  for (int i = 0; i < std::ssize(pads); ++i) {
    const bool recurs = attrs.periodic && pads[i] >= op.shape(0)[i / 2];
    if (pads[i] < 0 || recurs) return false;
  }
  Dims before;
  for (size_t i = 0; i < pads.size(); i += 2) before.push_back(pads[i]);
  const Strided input = planner.Read(op.node().inputs[0]);
  const Strided padded = planner.Write(op.node().outputs[0]);
  if (attrs.mode == Border::kConstant) {
    EmitPadding(planner, input, before,
                reference::Filler(attrs.value, op.output()), padded);
  } else {
    EmitMirroring(planner, input, before, attrs.mode == Border::kSymmetric,
                  padded);
  }
  return true;
}

bool LowerPadAxes(Planner& planner, const OpView& op) {
  if (!KeepsMeaning(op.input(0), op.output()) || !KnowsAllButFirstInput(op) ||
      AttrsOf<PadAxesAttrs>(op.node()).mode != Outside::kConstant ||
      !IsFloat32(op.input(0))) {
    return false;
  }
  const absl::StatusOr<MarginList> margins = ReadMargins(
      op.input(1).Ints(),
      op.has_input(3) ? std::optional(op.input(3).Ints()) : std::nullopt,
      op.shape(0).rank());
  if (!margins.ok()) return false;
  Strided kept = planner.Read(op.node().inputs[0]);
  Dims before;
  for (int axis = 0; axis < kept.shape.rank(); ++axis) {
    const Margins& own = (*margins)[axis];
    kept.shape[axis] = own.kept(kept.shape[axis]);
    if (kept.shape[axis] < 0) return false;
    kept.ref = kept.At(own.first() * kept.strides[axis]);
    before.push_back(std::max<int64_t>(own.before, 0));
  }
  EmitPadding(
      planner, kept, before,
      reference::Filler(op.has_input(2) ? op.input(2).Real(0) : 0, op.output()),
      planner.Write(op.node().outputs[0]));
  return true;
}

bool LowerTile(Planner& planner, const OpView& op) {
  if (!KeepsMeaning(op.input(0), op.output()) || !KnowsAllButFirstInput(op)) {
    return false;
  }
  const auto [from, to] = TileMove(planner, op);
  planner.Emit("tile", CopyTask(planner.target(), from, to));
  return true;
}

bool LowerFill(Planner& planner, const OpView& op) {
  if (!KeepsMeaning(op.input(0), op.output())) return false;
  AliasFill(planner, op);
  return true;
}

bool LowerWhere(Planner& planner, const OpView& op) {
  const Shape& shape = op.output().shape;
  const auto broadcasts = [&](const TensorView& input) {
    return Broadcast(input.shape, shape) == shape;
  };
  if (SizeOf(op.output().type) != sizeof(uint32_t) ||
      !std::all_of(op.inputs().begin(), op.inputs().end(), broadcasts)) {
    return false;
  }
  std::array<Strided, 4> operands;
  for (int i = 0; i < 3; ++i) {
    operands[i] = planner.Read(op.node().inputs[i]);
    operands[i].strides = operands[i].StridesAs(shape);
  }
  operands[3] = planner.Write(op.node().outputs[0]);
  Dims extents = shape.dims();
  Coalesce(extents,
           {&operands[0].strides, &operands[1].strides, &operands[2].strides,
            &operands[3].strides},
           2);
  planner.Emit("where", [=, loop = MatrixLoop(extents)](const Frame& frame) {
    loop.Run(frame.workers, 4 * kMoveCost, [&](MatrixLoop::Piece piece) {
      const auto at = [&](int i) {
        return operands[i].At(loop.Offset(piece, operands[i].strides));
      };
      const int64_t steps[] = {operands[0].strides.back(),
                               operands[1].strides.back(),
                               operands[2].strides.back()};
      for (; piece.rows.size() > 0; ++piece.rows.begin) {
        const auto* condition = frame.Get<uint8_t>(at(0));
        const auto* a = frame.Get<uint32_t>(at(1));
        const auto* b = frame.Get<uint32_t>(at(2));
        auto* y = frame.Get<uint32_t>(at(3));
        for (int64_t i = 0, count = piece.columns.size(); i < count; ++i) {
          // A mask, since a branch on the condition may be unpredictable.
          const uint32_t chosen = condition[i * steps[0]] != 0 ? ~0U : 0U;
          y[i] = (a[i * steps[1]] & chosen) | (b[i * steps[2]] & ~chosen);
        }
      }
    });
    return absl::OkStatus();
  });
  return true;
}

constexpr Lowering kLowerings[] = {
    {OH_NN_OPS_CONCAT, LowerConcat}, {OH_NN_OPS_FILL, LowerFill},
    {OH_NN_OPS_GATHER, LowerGather}, {OH_NN_OPS_PAD, LowerPad},
    {OH_NN_OPS_TILE, LowerTile},     {OH_NN_OPS_WHERE, LowerWhere},
    {kOpPadAxes, LowerPadAxes},      {kOpGatherElements, LowerGatherElements},
};

}  // namespace

bool LowerView(Planner& planner, const OpView& op) {
  const Node& node = op.node();
  if (!KnowsAllButFirstInput(op)) return false;
  for (int i = 0; i < op.num_outputs(); ++i) {
    if (!KeepsMeaning(op.input(0), op.output(i))) return false;
  }
  const Strided input = planner.Read(node.inputs[0]);
  if (SignatureOf(node).Has(kReshapes) && !input.Reshaped(op.output().shape) &&
      IsSharedByHeads(planner, op, input)) {
    planner.Alias(node.outputs[0], input);
  } else {
    AliasView(planner, op);
  }
  return true;
}

Lowerings MovementLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
