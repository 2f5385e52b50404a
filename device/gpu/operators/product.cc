#include "device/gpu/operators/product.h"

#include <algorithm>

#include "device/gpu/operators/elementwise.h"
#include "device/gpu/operators/lines.h"
#include "device/gpu/operators/lowering.h"
#include "device/gpu/operators/tiling.h"
#include "ops/nn/matmul.h"

namespace nnrt::gpu {

namespace {

// For workgroups that each have so many rows and columns.
ProductArgs ArgsOf(const Product& product, const MatrixPiece& piece,
                   int64_t rows, int64_t columns) {
  const auto in_phase = [](const Slide& axis, int32_t count) {
    return DivisorOf(CeilDiv(count, std::max(axis.phases, 1)));
  };
  const int64_t end =
      product.matrix.size() == 1 ? product.columns : piece.end_row;
  ProductArgs args = {
      .matrix = piece.Args(),
      .y = product.down,
      .x = product.along,
      .by_channels = DivisorOf(product.channels),
      .by_taps = in_phase(product.along, product.along.taps),
      .by_width = in_phase(product.along, product.along.outputs),
      .by_height = in_phase(product.down, product.down.outputs),
      .by_column_tiles = DivisorOf(CeilDiv(end - piece.first_row, columns)),
      .by_row_tiles = DivisorOf(CeilDiv(product.rows, rows)),
      .by_batches = DivisorOf(product.batches),
      .rows = Int(product.rows),
      .columns = Int(product.columns),
      .end_column = Int(end),
      .depth = Int(product.depth)};
  if (product.kind != kPlainRows) {
    const Dims& strides = product.x.strides;
    args.strides = {Int(strides[2]), Int(strides[1]), Int(strides[3]),
                    Int(strides[0])};
  }
  return args;
}

void EmitFewRows(Planner& planner, const Product& product, const Tail& tail) {
  const int64_t rows = std::min<int64_t>(product.rows, 4);
  const int64_t stacks = product.batches * CeilDiv(product.rows, rows);
  const int64_t threads = planner.adapter().TeamThreads(
      stacks * CeilDiv(product.columns, 4), CeilDiv(product.depth, 8));
  for (const MatrixPiece& piece : product.matrix) {
    Kernel kernel(planner, Shader::kFewRows, threads);
    kernel.Bind(1, product.x, product.depth);
    kernel.Bind(piece, product.depth);
    kernel.Bind(tail, product.columns);
    kernel.SetOptions({rows}, 3);
    const ProductArgs args = ArgsOf(product, piece, rows, 4);
    const int64_t groups = stacks * args.by_column_tiles[0];
    kernel.Emit(args, groups, kMoveFlops * groups * product.depth,
                16 * product.depth / threads + 4 * threads);
  }
}

void EmitSumOfParts(Planner& planner, const Strided& parts, const Tail& tail) {
  // The shader has each part's read written out.
  if (parts.shape[0] > kMostParts) {
    return EmitReduction(planner, kSum, parts, 1, tail);
  }
  const int64_t count = parts.shape[1];
  Kernel kernel(planner, Shader::kElementwise);
  kernel.Bind(1, parts, count);
  kernel.Bind(tail, count);
  kernel.SetOptions({false, parts.shape[0] - 1});
  kernel.Emit(ElementArgs{.count = Int(count), .stride = Int(count)},
              CeilDiv(count, 4 * Kernel::kUsualThreads),
              kMoveFlops * parts.shape.NumElements());
}

void EmitTiles(Planner& planner, const Product& product, const Tail& tail) {
  const Adapter& adapter = planner.adapter();
  const bool has_matrices =
      adapter.matrices && planner.model().float16() &&
      std::min({product.rows, product.columns, product.depth}) >= 16;
  const int64_t phases =
      product.kind == kSpreadWindows
          ? int64_t{product.down.phases} * product.along.phases
          : 1;
  const bool has_quads =
      product.kind == kPlainRows || product.channels % 4 == 0;
  ProductKind kind = {phases * product.batches,
                      product.rows,
                      product.columns,
                      product.depth,
                      has_quads && product.x.HasDenseRows(),
                      has_matrices};
  const absl::StatusOr<Tiling> tiling = ChooseTiling(adapter, kind);
  if (!tiling.ok()) return planner.Fail(tiling.status());
  const auto [tile, threads, parts, part_depth] = *tiling;
  const int64_t results = tail.result.shape.NumElements();
  const Tail first =
      parts == 1 ? tail : Tail{.result = planner.Temporary({parts, results})};
  const int64_t run = product.kind == kPlainRows ? product.depth
                      : has_quads                ? product.channels
                                                 : 1;
  for (const MatrixPiece& piece : product.matrix) {
    Kernel kernel(planner,
                  has_matrices ? Shader::kMatrixProduct : Shader::kProduct,
                  threads);
    kernel.Bind(1, product.x, run);
    kernel.Bind(piece, product.kind == kSpreadWindows ? run : product.depth);
    kernel.Bind(first, product.columns);
    kernel.SetOptions({product.kind, has_quads, tile.rows, tile.columns,
                       tile.own_rows, tile.own_columns, tile.slice, tile.teams},
                      3);
    ProductArgs args = ArgsOf(product, piece, tile.rows, tile.columns);
    args.part_depth = Int(part_depth);
    args.part_size = Int(results);
    kind.columns = args.end_column - piece.first_row;
    const int64_t groups = parts * kind.CountTiles(tile);
    kernel.Emit(args, groups,
                2.0 * groups * tile.rows * tile.columns * part_depth,
                part_depth);
  }
  if (parts > 1) EmitSumOfParts(planner, first.result, tail);
}

// A stack [.., lines, depth] with that batch.
Strided ReadStack(Planner& planner, const OpView& op, int input,
                  const Shape& batch) {
  const Strided value = planner.Read(op.node().inputs[input]);
  MatrixStack stack = MatMulOperand(op, input, value.strides);
  if (input == 1) {
    std::swap(stack.rows, stack.columns);
    std::swap(stack.row_stride, stack.column_stride);
  }
  Dims strides =
      BroadcastStrides(stack.batch, stack.batch_strides, batch.rank());
  strides.insert(strides.end(), {stack.row_stride, stack.column_stride});
  return {value.ref, value.type,
          Shape(batch).Append({stack.rows, stack.columns}), strides};
}

void LowerMatMul(Planner& planner, const OpView& op) {
  const MatrixStack a = MatMulOperand(op, 0, Dims(op.shape(0).rank()));
  const MatrixStack b = MatMulOperand(op, 1, Dims(op.shape(1).rank()));
  const Shape batch = *Broadcast(a.batch, b.batch);
  // Batches that share their matrix are just more rows.
  const bool is_shared = b.batch.NumElements() == 1;
  const int64_t batches = is_shared ? 1 : batch.NumElements();
  Product product = {.x = ReadStack(planner, op, 0, batch),
                     .batches = batches,
                     .rows = batch.NumElements() / batches * a.rows,
                     .columns = b.columns,
                     .depth = a.columns};
  const TensorId weights = op.node().inputs[1];
  product.matrix = planner.model().role(weights).matrix
                       ? PiecesOf(planner, weights)
                       : std::vector<MatrixPiece>{{ReadStack(
                             planner, op, 1, is_shared ? b.batch : batch)}};
  Tail tail;
  tail.Activate(AttrsOf<MatMulAttrs>(op.node()).activation);
  Complete(planner, op, tail);
  EmitProduct(planner, product, tail);
}

std::optional<Packing> PackingOfMatMul(const OpView& op, bool float16) {
  if (op.input(1).data == nullptr || op.shape(1).rank() != 2 ||
      op.input(1).size() == 0) {
    return std::nullopt;
  }
  const bool has_rows = AttrsOf<MatMulAttrs>(op.node()).transpose_b;
  return PackFloats(op.input(1), op.shape(1)[has_rows ? 0 : 1], !has_rows,
                    float16);
}

// For FullConnection and BlockMatMul.
void LowerDense(Planner& planner, const OpView& op) {
  const TensorIds& inputs = op.node().inputs;
  const Shape& shape = op.output().shape;
  const int64_t rows = op.output().size() / shape.back();
  const Product product = {.x = planner.Read(inputs[0]),
                           .matrix = ReadMatrix(planner, inputs[1]),
                           .rows = rows,
                           .columns = shape.back(),
                           .depth = op.input(0).size() / rows};
  Tail tail;
  if (op.node().type() == OH_NN_OPS_FULL_CONNECTION) {
    if (FullConnectionBuilder::AddsBias(op)) {
      tail.Add(kSum, planner.ReadAs(inputs[2], shape));
    }
    tail.Activate(AttrsOf<FullConnectionAttrs>(op.node()).activation);
  }
  Complete(planner, op, tail);
  EmitProduct(planner, product, tail);
}

std::optional<Packing> PackingOfDense(const OpView& op, bool float16) {
  if (op.input(1).data == nullptr || op.input(1).size() == 0) {
    return std::nullopt;
  }
  return PackFloats(op.input(1), op.shape(1)[0], false, float16);
}

constexpr Lowering kLowerings[] = {{.type = OH_NN_OPS_FULL_CONNECTION,
                                    .lower = LowerDense,
                                    .packing = PackingOfDense,
                                    .is_layer = true},
                                   {.type = OH_NN_OPS_MATMUL,
                                    .lower = LowerMatMul,
                                    .packing = PackingOfMatMul,
                                    .is_layer = true},
                                   {.type = kOpBlockMatMul,
                                    .lower = LowerDense,
                                    .refusal = RefuseFedWeights,
                                    .packing = PackingOfNarrow,
                                    .is_layer = true}};

}  // namespace

std::vector<MatrixPiece> ReadMatrix(Planner& planner, TensorId id) {
  if (planner.model().role(id).matrix) return PiecesOf(planner, id);
  return {{planner.Read(id)}};
}

void EmitProduct(Planner& planner, const Product& product, const Tail& tail) {
  constexpr int64_t kMostFewRows = 8;
  constexpr int64_t kLeastDepth = 32;
  if (product.matrix.size() > 1 && product.batches > 1) {
    return planner.Fail(UnsupportedError(
        TooLarge(product.matrix[0].form->bytes(), planner.adapter())));
  }
  const bool has_few_rows =
      product.kind == kPlainRows && product.rows <= kMostFewRows &&
      product.depth >= kLeastDepth && product.matrix[0].value.HasDenseRows();
  (has_few_rows ? EmitFewRows : EmitTiles)(planner, product, tail);
}

Lowerings ProductLowerings() { return kLowerings; }

}  // namespace nnrt::gpu
