#include "device/gpu/operators/product.h"

#include <algorithm>
#include <bit>

#include "device/gpu/operators/elementwise.h"
#include "device/gpu/operators/lines.h"
#include "device/gpu/operators/lowering.h"
#include "ops/nn/matmul.h"

namespace nnrt::gpu {

namespace {

// A workgroup's part of the result, and a thread's rows and fours of columns.
struct Tile {
  int64_t threads() const { return rows / own_rows * columns / 4 / own_quads; }
  int64_t shared_bytes() const { return (rows + columns + 4) * 64; }

  int64_t rows;
  int64_t columns;
  int64_t own_rows;
  int64_t own_quads;
};

constexpr Tile kTiles[] = {{128, 128, 8, 2}, {128, 64, 8, 2}, {64, 64, 8, 1},
                           {64, 32, 4, 1},   {32, 64, 4, 1},  {32, 32, 4, 1},
                           {16, 32, 2, 1},   {128, 16, 4, 1}, {128, 8, 4, 1},
                           {128, 4, 2, 1}};
// With cooperative matrices the last two serve only the estimate of the cost.
constexpr Tile kMatrixTiles[] = {
    {128, 64, 32, 8}, {64, 64, 32, 8}, {32, 32, 32, 8}};

// It is a multiple of every shader's step.
constexpr int64_t kDepthStep = 32;

int64_t GroupsOf(const Product& product, const Tile& tile, int64_t columns) {
  const int64_t phases =
      product.kind == kSpreadWindows
          ? int64_t{product.down.phases} * product.along.phases
          : 1;
  return phases * product.batches * CeilDiv(product.rows, tile.rows) *
         CeilDiv(columns, tile.columns);
}

bool Allows(const Adapter& adapter, const Tile& tile) {
  // A phone's GPU has few registers for each thread.
  const int64_t most_sums =
      adapter.is_discrete() || adapter.is_software() ? 64 : 32;
  return tile.threads() <=
             std::min(adapter.limits().maxComputeWorkGroupInvocations,
                      adapter.limits().maxComputeWorkGroupSize[0]) &&
         tile.shared_bytes() <= adapter.limits().maxComputeSharedMemorySize &&
         4 * tile.own_rows * tile.own_quads <= most_sums;
}

// By an estimate of the time for one step of the depth, in multiplications.
Tile ChooseTile(const Adapter& adapter, const Product& product,
                bool has_matrices) {
  constexpr double kSharedLoad = 2;
  const double fetch = has_matrices ? 128 : 16;
  const auto cost = [&](const Tile& tile) -> double {
    if (!has_matrices && !Allows(adapter, tile)) return INFINITY;
    const double loads = 1.0 / tile.own_rows + 0.25 / tile.own_quads;
    return std::max(GroupsOf(product, tile, product.columns),
                    adapter.busy_groups()) *
           (tile.rows * tile.columns * (1 + kSharedLoad * loads) +
            fetch * (tile.rows + tile.columns));
  };
  return has_matrices ? std::ranges::min(kMatrixTiles, {}, cost)
                      : std::ranges::min(kTiles, {}, cost);
}

// Several, where the tiles alone would leave the device idle, or where one sum
// would grow too long to stay accurate.
int64_t CountParts(const Adapter& adapter, const Product& product,
                   int64_t groups, int64_t results) {
  constexpr int64_t kLeastDepth = 256;
  constexpr int64_t kMostDepth = 1 << 14;
  const int64_t wanted = std::max(
      std::min(adapter.busy_groups() / groups, product.depth / kLeastDepth),
      CeilDiv(product.depth, kMostDepth));
  return std::max<int64_t>(
      std::min<int64_t>(wanted,
                        adapter.most_bytes() / (results * sizeof(float))),
      1);
}

ProductArgs ArgsOf(const Product& product, const MatrixPiece& piece) {
  return {.matrix = piece.Args(),
          .y = product.down,
          .x = product.along,
          .by_channels = DivisorOf(product.channels),
          .by_taps = DivisorOf(
              CeilDiv(product.along.taps, std::max(product.along.phases, 1))),
          .batches = Int(product.batches),
          .rows = Int(product.rows),
          .columns = Int(product.columns),
          .end_column =
              Int(product.matrix.size() == 1 ? product.columns : piece.end_row),
          .depth = Int(product.depth)};
}

void EmitFewRows(Planner& planner, const Product& product, const Tail& tail) {
  const int64_t rows = std::min<int64_t>(product.rows, 4);
  const int64_t threads =
      std::clamp<int64_t>(std::bit_ceil<uint64_t>(product.depth) / 32,
                          std::clamp(planner.adapter().subgroup_size, 8, 64),
                          Kernel::kUsualThreads);
  for (const MatrixPiece& piece : product.matrix) {
    Kernel kernel(planner, Shader::kFewRows, threads);
    kernel.Bind(1, product.x, product.depth);
    kernel.Bind(piece, product.depth);
    kernel.Bind(tail, product.columns);
    kernel.SetOptions({rows}, 3);
    const ProductArgs args = ArgsOf(product, piece);
    const int64_t groups =
        product.batches * CeilDiv(product.rows, rows) *
        CeilDiv<int64_t>(args.end_column - piece.first_row, 4);
    kernel.Emit(args, groups, kMoveFlops * groups * product.depth,
                16 * product.depth / threads + 4 * threads);
  }
}

void EmitTiles(Planner& planner, const Product& product, const Tail& tail) {
  const Adapter& adapter = planner.adapter();
  const bool has_matrices =
      adapter.matrices && planner.model().float16() &&
      std::min({product.rows, product.columns, product.depth}) >= 16;
  const Tile tile = ChooseTile(adapter, product, has_matrices);
  const int64_t results = tail.result.shape.NumElements();
  const int64_t part_depth =
      RoundUp(std::max<int64_t>(
                  CeilDiv(product.depth,
                          CountParts(adapter, product,
                                     GroupsOf(product, tile, product.columns),
                                     results)),
                  1),
              kDepthStep);
  const int64_t parts =
      std::max<int64_t>(CeilDiv(product.depth, part_depth), 1);
  const Tail first =
      parts == 1 ? tail : Tail{.result = planner.Temporary({parts, results})};
  const bool has_quads =
      product.kind == kPlainRows || product.channels % 4 == 0;
  const int64_t run = product.kind == kPlainRows ? product.depth
                      : has_quads                ? product.channels
                                                 : 1;
  for (const MatrixPiece& piece : product.matrix) {
    Kernel kernel(planner,
                  has_matrices ? Shader::kMatrixProduct : Shader::kProduct,
                  has_matrices ? 4 * adapter.subgroup_size : tile.threads());
    kernel.Bind(1, product.x, run);
    kernel.Bind(piece, product.kind == kSpreadWindows ? run : product.depth);
    kernel.Bind(first, product.columns);
    kernel.SetOptions({product.kind, has_quads, tile.rows, tile.columns,
                       tile.own_rows, tile.own_quads},
                      3);
    if (has_matrices) {
      kernel.SetOptions(
          {adapter.matrices->m, adapter.matrices->n, adapter.matrices->k}, 7);
    }
    ProductArgs args = ArgsOf(product, piece);
    args.part_depth = Int(part_depth);
    args.part_size = Int(results);
    const int64_t groups =
        parts * GroupsOf(product, tile, args.end_column - piece.first_row);
    kernel.Emit(args, groups,
                2.0 * groups * tile.rows * tile.columns * part_depth,
                part_depth);
  }
  if (parts > 1) EmitReduction(planner, kSum, first.result, 1, tail);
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
  if (product.matrix.size() > 1 && product.batches > 1) {
    return planner.Fail(UnsupportedError(
        TooLarge(product.matrix[0].form->bytes(), planner.adapter())));
  }
  const bool has_few_rows =
      product.kind == kPlainRows && product.rows <= kMostFewRows &&
      product.depth >= kDepthStep && product.matrix[0].value.HasDenseRows();
  (has_few_rows ? EmitFewRows : EmitTiles)(planner, product, tail);
}

Lowerings ProductLowerings() { return kLowerings; }

}  // namespace nnrt::gpu
