// Operators that read along an axis where indices or a table say.
#include <bit>
#include <vector>

#include "absl/functional/function_ref.h"
#include "device/gpu/operators/elementwise.h"
#include "device/gpu/operators/kernel.h"
#include "device/gpu/operators/lowering.h"
#include "device/reference/resize_mapping.h"
#include "ops/nn/resize_bilinear.h"
#include "ops/shape/axes.h"
#include "ops/shape/pad.h"
#include "ops/shape/scatter.h"

namespace nnrt::gpu {

namespace {

// `args` has the width.
void EmitRuns(Kernel& kernel, const Tail& tail, ElementArgs args) {
  const int64_t size = tail.result.shape.NumElements();
  args.count = Int(size / args.width);
  kernel.Bind(tail, args.width);
  kernel.Emit(args,
              CeilDiv(args.count * CeilDiv<int64_t>(args.width, 4),
                      Kernel::kUsualThreads),
              kMoveFlops * size * std::max(args.taps, 1), args.taps + 1);
}

// `value` has the axes from `before` on of a result whose others it ignores.
Strided Among(Strided value, const Shape& shape, int before) {
  value.strides.insert(value.strides.begin(), before, 0);
  value.strides.resize(shape.rank());
  value.shape = shape;
  return value;
}

void LookUpRows(Planner& planner, const OpView& op, int indices, int table) {
  const Strided rows =
      Among(planner.Read(op.node().inputs[indices]), op.output().shape, 0);
  Tail tail;
  Complete(planner, op, tail);
  for (const MatrixPiece& piece : PiecesOf(planner, op.node().inputs[table])) {
    Kernel kernel(planner, Shader::kGather);
    kernel.Bind(1, rows, 1);
    kernel.Bind(piece, piece.form->depth);
    kernel.SetOptions({true}, 3);
    kernel.CheckIndices(indices, piece.form->rows);
    EmitRuns(kernel, tail,
             {.matrix = piece.Args(),
              .width = Int(piece.form->depth),
              .extent = Int(piece.form->rows),
              .end_row = Int(piece.end_row)});
  }
}

// Both have the result's shape, and x stays at the start of the indexed axis.
void EmitPicks(Planner& planner, const OpView& op, const Strided& x,
               const Strided& indices, ElementArgs args) {
  args.end_row = args.extent;
  const bool is_float = IsFloat(x.type);
  Kernel kernel(planner, is_float ? Shader::kGather : Shader::kScalar);
  kernel.CheckIndices(1, args.extent);
  kernel.Bind(is_float ? 1 : 2, indices, 1);
  if (is_float) {
    kernel.Bind(2, x, args.width, args.stride);
    Tail tail;
    Complete(planner, op, tail);
    return EmitRuns(kernel, tail, args);
  }
  args.count = Int(op.output().size());
  kernel.Bind(1, x, 1);
  kernel.Bind(0, planner.Write(op.node().outputs[0]), 1);
  kernel.SetOptions({kPick});
  kernel.Emit(args, CeilDiv(args.count, Kernel::kUsualThreads),
              kMoveFlops * args.count);
}

void LowerGather(Planner& planner, const OpView& op) {
  const TensorIds& inputs = op.node().inputs;
  if (planner.model().role(inputs[0]).matrix) {
    return LookUpRows(planner, op, 1, 0);
  }
  const Shape& shape = op.output().shape;
  Strided x = planner.Read(inputs[0]);
  const int axis = *NormalizeAxis("axis", op.input(2).Int(0), x.shape.rank());
  const ElementArgs args = {
      .width = Int(x.shape.Product(axis + 1, x.shape.rank())),
      .extent = Int(x.shape[axis]),
      .stride = Int(x.strides[axis])};
  x.strides.insert(x.strides.erase(x.strides.begin() + axis),
                   op.shape(1).rank(), 0);
  x.shape = shape;
  EmitPicks(planner, op, x, Among(planner.Read(inputs[1]), shape, axis), args);
}

// A table of embeddings is a matrix: a product may share it, and it may be
// larger than other tensors.
std::optional<Packing> PackingOfGather(const OpView& op, bool float16) {
  constexpr int64_t kLeastElements = 1 << 14;
  const TensorView& table = op.input(0);
  if (table.data == nullptr || !IsFloat(table.type) ||
      table.shape.rank() != 2 || table.size() < kLeastElements ||
      op.input(2).data == nullptr || op.input(2).Int(0) != 0) {
    return std::nullopt;
  }
  Packing packing = PackFloats(table, table.shape[0], false, float16);
  packing.input = 0;
  return packing;
}

void LowerGatherElements(Planner& planner, const OpView& op) {
  Strided x = planner.Read(op.node().inputs[0]);
  const int axis = *NormalizeAxis(
      "axis", AttrsOf<GatherElementsAttrs>(op.node()).axis, x.shape.rank());
  const ElementArgs args = {.width = 1,
                            .extent = Int(x.shape[axis]),
                            .stride = Int(std::exchange(x.strides[axis], 0))};
  x.shape = op.output().shape;
  EmitPicks(planner, op, x, planner.Read(op.node().inputs[1]), args);
}

// What each output along an axis is made of.
struct Pass {
  void Add(int64_t source, double weight = 1) {
    table.insert(
        table.end(),
        {Int(source), std::bit_cast<int32_t>(static_cast<float>(weight))});
  }

  int axis;
  int64_t taps = 1;
  // For each output and tap, a source and a weight. -1 stands for the filler.
  std::vector<int32_t> table;
};

void EmitPasses(Planner& planner, const OpView& op,
                absl::Span<const Pass> passes, float filler = 0) {
  Strided x = planner.Read(op.node().inputs[0]);
  Tail last;
  Complete(planner, op, last);
  if (passes.empty()) return EmitTail(planner, x, last);
  for (const auto& [axis, taps, table] : passes) {
    const int64_t outputs = x.shape[axis] = op.output().shape[axis];
    const ElementArgs args = {
        .width = Int(x.shape.Product(axis + 1, x.shape.rank())),
        .stride = Int(std::exchange(x.strides[axis], 0)),
        .taps = Int(taps),
        .fill = filler};
    const Tail tail = &table == &passes.back().table
                          ? last
                          : Tail{.result = planner.Temporary(x.shape)};
    if (x.shape.NumElements() > 0) {
      Kernel kernel(planner, Shader::kGather);
      kernel.Bind(
          1,
          Among({planner.Table(table), DataType::kInt32, {outputs}, {2 * taps}},
                x.shape, axis),
          1);
      kernel.Bind(2, x, args.width, args.stride);
      kernel.SetOptions({false, true}, 3);
      // It has no indices to check, but its shader could write to their slot.
      kernel.CheckIndices(0, 0);
      EmitRuns(kernel, tail, args);
    }
    x = tail.result;
  }
}

// `source` takes a position outside the `extent` that is kept.
void EmitPadding(
    Planner& planner, const OpView& op, absl::Span<const Margins> margins,
    double filler,
    absl::FunctionRef<int64_t(int64_t position, int64_t extent)> source) {
  std::vector<Pass> passes;
  for (int axis = 0; axis < op.shape(0).rank(); ++axis) {
    const Margins& own = margins[axis];
    if (own.before == 0 && own.after == 0) continue;
    Pass& pass = passes.emplace_back(Pass{axis});
    const int64_t extent = own.kept(op.shape(0)[axis]);
    for (int64_t i = 0; i < op.output().shape[axis]; ++i) {
      int64_t position = i - std::max<int64_t>(own.before, 0);
      if (position < 0 || position >= extent) {
        position = source(position, extent);
      }
      pass.Add(position < 0 ? -1 : own.first() + position);
    }
  }
  EmitPasses(planner, op, passes, static_cast<float>(filler));
}

void LowerPad(Planner& planner, const OpView& op) {
  const auto& attrs = AttrsOf<PadAttrs>(op.node());
  MarginList margins;
  for (int axis = 0; axis < op.shape(0).rank(); ++axis) {
    margins.push_back(
        {op.input(1).Int(2 * axis), op.input(1).Int(2 * axis + 1)});
  }
  EmitPadding(planner, op, margins, attrs.value,
              [&](int64_t position, int64_t extent) {
                return attrs.mode == Border::kConstant
                           ? -1
                           : Mirrored(attrs.mode, position, extent);
              });
}

void LowerPadAxes(Planner& planner, const OpView& op) {
  const Outside mode = AttrsOf<PadAxesAttrs>(op.node()).mode;
  const absl::StatusOr<MarginList> margins = ReadMargins(
      op.input(1).Ints(), op.has_input(3) ? op.KnownInts(3) : std::nullopt,
      op.shape(0).rank());
  if (!margins.ok()) return planner.Fail(margins.status());
  EmitPadding(planner, op, *margins, op.has_input(2) ? op.input(2).Real(0) : 0,
              [&](int64_t position, int64_t extent) {
                return mode == Outside::kConstant
                           ? -1
                           : SourceOutside(mode, position, extent);
              });
}

void LowerBilinear(Planner& planner, const OpView& op) {
  Pass passes[] = {{2, 2}, {1, 2}};
  for (Pass& pass : passes) {
    for (int64_t i = 0; i < op.output().shape[pass.axis]; ++i) {
      const Neighbours neighbours(op, pass.axis, i);
      pass.Add(neighbours.low, 1 - neighbours.fraction);
      pass.Add(neighbours.high, neighbours.fraction);
    }
  }
  EmitPasses(planner, op, passes);
}

void LowerResize(Planner& planner, const OpView& op) {
  const absl::StatusOr<reference::ResizePasses> mappings =
      reference::PlanResize(op);
  if (!mappings.ok()) return planner.Fail(mappings.status());
  std::vector<Pass> passes;
  for (const reference::ResizeMapping& mapping : *mappings) {
    Pass& pass = passes.emplace_back(Pass{mapping.axis().axis, mapping.taps()});
    std::vector<int64_t> sources(pass.taps);
    std::vector<double> weights(pass.taps, 1);
    for (int64_t i = 0; i < mapping.axis().output; ++i) {
      if (pass.taps == 1) {
        sources[0] = mapping.Nearest(i);
      } else {
        mapping.Weigh(i, sources.data(), weights.data());
      }
      for (int64_t tap = 0; tap < pass.taps; ++tap) {
        pass.Add(sources[tap], weights[tap]);
      }
    }
  }
  EmitPasses(planner, op, passes);
}

const char* RefuseCropping(const OpView& op) {
  return AttrsOf<ResizeAttrs>(op.node()).coordinates == ResizeCoordinates::kCrop
             ? "the GPU does not crop as it resizes"
             : "";
}

constexpr Lowering kLowerings[] = {
    {OH_NN_OPS_GATHER, LowerGather, kAnyType, 2, nullptr, PackingOfGather},
    {OH_NN_OPS_PAD, LowerPad, kFloatTypes, 1},
    {OH_NN_OPS_RESIZE_BILINEAR, LowerBilinear},
    {kOpBlockGather,
     [](Planner& planner, const OpView& op) { LookUpRows(planner, op, 0, 1); },
     kAnyType, Lowering::kNoLists, RefuseFedWeights, PackingOfNarrow},
    {kOpGatherElements, LowerGatherElements, kAnyType},
    {kOpPadAxes, LowerPadAxes, kFloatTypes, 1},
    {kOpResize, LowerResize, kFloatTypes, 1, RefuseCropping}};

}  // namespace

Lowerings GatherLowerings() { return kLowerings; }

}  // namespace nnrt::gpu
