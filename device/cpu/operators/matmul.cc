#include "device/cpu/operators/matmul.h"

#include "device/cpu/operators/lowering.h"
#include "device/cpu/operators/matrices.h"
#include "ops/nn/matmul.h"

namespace nnrt::cpu {

namespace {

bool IsMatMul(const OpView& op) { return op.node().type() == OH_NN_OPS_MATMUL; }

// The weights [depth, columns] of a node whose input 1 is one matrix.
MatrixStack WeightsOf(const OpView& op) {
  const Shape& shape = op.shape(1);
  if (IsMatMul(op)) return MatMulOperand(op, 1, DenseStrides(shape));
  return {.rows = shape[1],
          .columns = shape[0],
          .row_stride = 1,
          .column_stride = shape[1]};
}

Packing MakePacking(const PackedMatrix& packed, const MatrixStack& weights) {
  return {packed.bytes(), packed.coding() ? 1 : 0,
          [packed, weights](const void* from, std::byte* to) {
            packed.Pack(static_cast<const float*>(from), weights.row_stride,
                        weights.column_stride, to);
            return absl::OkStatus();
          }};
}

bool IsTuned(const OpView& op) {
  return IsFloat32(op.input(0)) && IsFloat32(op.input(1)) &&
         op.input(1).size() > 0;
}

std::optional<Packing> PackWeights(const Target& target, const OpView& op) {
  if (!IsTuned(op) || op.shape(1).rank() != 2) return std::nullopt;
  const MatrixStack weights = WeightsOf(op);
  return MakePacking({*target.kernels, weights.rows, weights.columns,
                      Coding::HalfIf(StoresAsHalf(target, op.input(1)))},
                     weights);
}

Epilogue MakeEpilogue(Planner& planner, const OpView& op, int64_t columns) {
  const Node& node = op.node();
  Epilogue epilogue = {.output = node.outputs[0], .columns = columns};
  if (IsMatMul(op)) {
    epilogue.bounds = BoundsOf(AttrsOf<MatMulAttrs>(node).activation);
  } else if (node.type() == OH_NN_OPS_FULL_CONNECTION) {
    epilogue.bounds = BoundsOf(AttrsOf<FullConnectionAttrs>(node).activation);
    if (FullConnectionBuilder::AddsBias(op)) {
      epilogue.bias = planner.ReadDense(node.inputs[2]);
    }
  }
  Extend(planner, epilogue);
  return epilogue;
}

// B is computed at run time, or is a stack: each thread packs what it needs.
void LowerProducts(Planner& planner, const OpView& op) {
  const Strided left = WithDenseRows(planner, ReadMatrices(planner, op, 0));
  const Strided right = ReadMatrices(planner, op, 1);
  const Shape batch = *Broadcast(BatchOf(left), BatchOf(right));
  const Matrices a(left, batch);
  const Matrices b(right, batch);
  const Epilogue epilogue = MakeEpilogue(planner, op, b.columns);
  const OutputRows c = WriteRows(planner, epilogue);

  const Target& target = planner.target();
  // A strip of B is packed, used and dropped while it is in the L2 cache.
  const int64_t panel =
      PackedMatrix(planner.kernels(), b.rows, b.columns).panel();
  const int64_t widest =
      std::max<int64_t>(
          target.l2_bytes / 2 / int64_t{sizeof(float)} / b.rows / panel, 1) *
      panel;
  const int64_t strips = CeilDiv(b.columns, widest);
  const int64_t strip =
      std::min(RoundUp(CeilDiv(b.columns, strips), panel), b.columns);
  const auto make_gemm = [&](int64_t columns) {
    return Gemm(target, {planner.kernels(), b.rows, columns}, {a.row_stride});
  };
  const Gemm full = make_gemm(strip);
  const Gemm rest =
      make_gemm(b.columns - (CeilDiv(b.columns, strip) - 1) * strip);
  const ThreadScratch scratch = planner.ScratchPerThread(full.b().size());
  const int64_t count = batch.NumElements();
  planner.Emit("batched gemm", [=](const Frame& frame) {
    const int64_t per_matrix = CeilDiv(b.columns, strip);
    const int64_t pieces = count * per_matrix;
    const int64_t cost = a.rows * full.b().size();
    const int64_t parts = frame.workers.PartsFor(static_cast<double>(pieces) *
                                                 static_cast<double>(cost));
    const int64_t row_parts =
        std::min(CeilDiv(parts, pieces), CeilDiv(a.rows, kMaxTileRows));
    frame.workers.ForRanges(
        pieces * row_parts, cost / row_parts, [&](Range items, int thread) {
          float* packed = scratch.Get(frame, thread);
          for (int64_t item = items.begin; item < items.end; ++item) {
            const int64_t matrix = item / row_parts / per_matrix;
            const int64_t column = item / row_parts % per_matrix * strip;
            const Gemm& gemm = column + strip < b.columns ? full : rest;
            if (item == items.begin || item % row_parts == 0) {
              gemm.b().Pack(b.Get(frame, matrix) + column * b.column_stride,
                            b.row_stride, b.column_stride, packed);
            }
            const int64_t row = matrix * a.rows;
            gemm.Multiply({a.Get(frame, matrix), packed,
                           frame.Get(c.ref) + row * c.stride + column, c.stride,
                           Shifted(epilogue.Bind(frame), row, column),
                           epilogue.activation},
                          Part(a.rows, row_parts, item % row_parts));
          }
        });
    return absl::OkStatus();
  });
}

bool LowerMatMul(Planner& planner, const OpView& op) {
  if (!IsTuned(op)) return false;
  if (!IsMatMul(op) || planner.Prepacked(op.node()) != nullptr) {
    const MatrixStack weights = WeightsOf(op);
    const PackedWeights* prepacked = planner.Prepacked(op.node());
    const PackedMatrix packed(
        planner.kernels(), weights.rows, weights.columns,
        Coding::HalfIf(prepacked != nullptr && prepacked->variant == 1));
    LowerOneProduct(planner, op, packed, MakePacking(packed, weights));
  } else {
    LowerProducts(planner, op);
  }
  return true;
}

constexpr Lowering kLowerings[] = {
    {OH_NN_OPS_MATMUL, LowerMatMul, PackWeights},
    {OH_NN_OPS_FULL_CONNECTION, LowerMatMul, PackWeights},
};

}  // namespace

Strided AsRows(Planner& planner, const Strided& value, int64_t rows,
               int64_t depth) {
  const std::optional<Strided> view = value.Reshaped({rows, depth});
  return view && view->HasDenseRows()
             ? *view
             : *planner.Densify(value).Reshaped({rows, depth});
}

void LowerOneProduct(Planner& planner, const OpView& op,
                     const PackedMatrix& packed, Packing packing) {
  const Node& node = op.node();
  const Ref b = planner.ReadPacked(node, std::move(packing));
  const int64_t rows = op.output().size() / packed.columns();
  const Strided input = IsMatMul(op) ? ReadMatrices(planner, op, 0)
                                     : planner.Read(node.inputs[0]);
  const Strided a = AsRows(planner, input, rows, packed.depth());
  const Epilogue epilogue = MakeEpilogue(planner, op, packed.columns());
  const OutputRows c = WriteRows(planner, epilogue);
  const Gemm gemm(planner.target(), packed, {a.strides[0]});
  const ThreadScratch scratch = planner.ScratchPerThread(gemm.scratch_floats());
  planner.Emit(packed.coding() ? "narrow gemm" : "gemm",
               [=, a = a.ref](const Frame& frame) {
                 gemm.MultiplyOnThreads(
                     {frame.Get(a), frame.Get(b), frame.Get(c.ref), c.stride,
                      epilogue.Bind(frame), epilogue.activation},
                     rows, frame, scratch);
                 return absl::OkStatus();
               });
}

Lowerings MatMulLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
