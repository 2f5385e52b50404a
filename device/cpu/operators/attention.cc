#include "device/cpu/operators/attention.h"

#include <algorithm>
#include <cmath>

#include "device/cpu/operators/gemm.h"
#include "device/cpu/operators/matrices.h"
#include "ops/elementwise/binary.h"
#include "ops/nn/norm.h"

namespace nnrt::cpu {

namespace {

// Queries per pass: whole tiles, whose scores stay in the L1 or L2 cache.
constexpr int64_t kQueryBlock = int64_t{4} * kMaxTileRows;
constexpr int64_t kSoftmaxCost = 30;

struct Pattern {
  float scale = 1;
  TensorId mask = kNoTensor;
  // What stands in for weights that are NaN.
  std::optional<float> nan_fill;
  std::vector<const Node*> between;
  const Node* product = nullptr;
};

bool IsPlainMatMul(const OpView& op) {
  return op.node().type() == OH_NN_OPS_MATMUL && op.shape(0).rank() > 1 &&
         op.shape(1).rank() > 1 && op.input(1).type == DataType::kFloat32 &&
         AttrsOf<MatMulAttrs>(op.node()).activation == Fuse::kNone;
}

// Takes a scaling or a mask into the pattern.
bool TakeArithmetic(Stage& stage, const Node& node, TensorId scores,
                    Pattern& pattern) {
  const OpType type = node.type();
  if ((type != OH_NN_OPS_ADD && type != OH_NN_OPS_MUL &&
       type != OH_NN_OPS_DIV) ||
      pattern.mask != kNoTensor ||
      AttrsOf<ArithmeticAttrs>(node).activation != Fuse::kNone ||
      stage.View(node.outputs[0]).shape != stage.View(scores).shape) {
    return false;
  }
  const bool first = node.inputs[0] == scores;
  const TensorId other = node.inputs[first ? 1 : 0];
  const TensorView& value = stage.View(other);
  if (type == OH_NN_OPS_ADD) {
    pattern.mask = other;
    return true;
  }
  if (value.data == nullptr || value.size() != 1 ||
      (type == OH_NN_OPS_DIV && !first)) {
    return false;
  }
  const float factor = *value.As<float>();
  pattern.scale *= type == OH_NN_OPS_MUL ? factor : 1 / factor;
  return std::isnormal(pattern.scale);
}

// Takes Where(weights != weights, fill, weights), PyTorch's guard against rows
// that are masked whole. Gives the tensor that the pattern goes on with.
TensorId TakeNanGuard(Stage& stage, TensorId weights, Pattern& pattern) {
  const Node* where = stage.LastReader(weights, 3);
  if (where == nullptr || where->type() != OH_NN_OPS_WHERE ||
      where->inputs[2] != weights) {
    return weights;
  }
  const Node* test = stage.Producer(where->inputs[0]);
  const TensorView& fill = stage.View(where->inputs[1]);
  if (test == nullptr || test->type() != OH_NN_OPS_NOT_EQUAL ||
      test->inputs != TensorIds{weights, weights} ||
      stage.SoleReader(where->inputs[0]) != where || fill.data == nullptr ||
      fill.size() != 1 ||
      stage.View(where->outputs[0]).shape != stage.View(weights).shape) {
    return weights;
  }
  pattern.nan_fill = *fill.As<float>();
  pattern.between.insert(pattern.between.end(), {test, where});
  return where->outputs[0];
}

std::optional<Pattern> Match(Planner& planner, const OpView& op) {
  Stage& stage = planner.stage();
  Pattern pattern;
  TensorId scores = op.node().outputs[0];
  const Node* node = stage.SoleReader(scores);
  const auto advance = [&] {
    pattern.between.push_back(node);
    scores = node->outputs[0];
    node = stage.SoleReader(scores);
  };
  while (node != nullptr && TakeArithmetic(stage, *node, scores, pattern)) {
    // This product may be the mask of an attention that is fused already.
    if (planner.IsAbsorbed(*node)) return std::nullopt;
    advance();
  }
  if (!IsPlainMatMul(op) || node == nullptr ||
      node->type() != OH_NN_OPS_SOFTMAX) {
    return std::nullopt;
  }
  const Shape& shape = op.output().shape;
  const int64_t axis = AttrsOf<SoftmaxAttrs>(*node).axis;
  if (axis != -1 && axis != shape.rank() - 1) return std::nullopt;
  advance();
  scores = TakeNanGuard(stage, scores, pattern);
  node = stage.SoleReader(scores);
  if (node == nullptr || node->inputs[0] != scores) return std::nullopt;
  BoundNode bound = stage.Bind(*node);
  const OpView product = bound.view();
  if (!IsPlainMatMul(product) || AttrsOf<MatMulAttrs>(*node).transpose_a ||
      planner.Prepacked(*node) != nullptr ||
      product.output().shape.rank() != shape.rank() ||
      product.output().size() / product.output().shape.back() !=
          shape.NumElements() / shape.back()) {
    return std::nullopt;
  }
  pattern.product = node;
  return pattern;
}

// The mask in the shape of the scores, with dense rows.
Strided ReadMask(Planner& planner, TensorId id, const Shape& scores) {
  if (id == kNoTensor) return {.shape = scores, .strides = Dims(scores.rank())};
  Strided mask = planner.Read(id);
  const auto broadcast = [&](const Shape& shape) {
    mask = {mask.ref, mask.type, shape, mask.StridesAs(shape)};
  };
  broadcast(*Broadcast(mask.shape, {scores.back()}));
  mask = WithDenseRows(planner, mask);
  broadcast(scores);
  return mask;
}

void Lower(Planner& planner, const Node& first, const Pattern& pattern) {
  BoundNode scores_node = planner.stage().Bind(first);
  BoundNode product_node = planner.stage().Bind(*pattern.product);
  const Shape& shape = scores_node.output(0).shape;
  const Shape batch = shape.Slice(0, shape.rank() - 2);
  const Matrices q(
      WithDenseRows(planner, ReadMatrices(planner, scores_node.view(), 0)),
      batch);
  const Matrices k(ReadMatrices(planner, scores_node.view(), 1), batch);
  const Matrices v(ReadMatrices(planner, product_node.view(), 1), batch);
  const Matrices mask(ReadMask(planner, pattern.mask, shape), batch);
  const Matrices y(planner.WriteRows(pattern.product->outputs[0]), batch);

  const Kernels* kernels = &planner.kernels();
  const int64_t keys = k.columns;
  // Whole vectors of keys keep the first product on its fast path.
  const int64_t width = RoundUp(keys, kernels->lanes);
  const PackedMatrix packed_keys(*kernels, k.rows, keys);
  const Gemm to_scores(planner.target(), {*kernels, k.rows, width},
                       {q.row_stride});
  const Gemm to_output(planner.target(), {*kernels, keys, v.columns}, {width});
  const ThreadScratch scratch = planner.ScratchPerThread(
      packed_keys.size() + to_output.b().size() + kQueryBlock * width);
  const int64_t blocks = CeilDiv(q.rows, kQueryBlock);
  planner.Emit("attention", [=, scale = pattern.scale,
                             nan_fill = pattern.nan_fill,
                             heads = batch.NumElements()](const Frame& frame) {
    const int64_t cost = std::max<int64_t>(q.rows / blocks, 8) * keys *
                         (k.rows + v.columns + kSoftmaxCost);
    frame.workers.ForRanges(heads * blocks, cost, [&](Range items, int thread) {
      float* const key_panels = scratch.Get(frame, thread);
      float* const value_panels = key_panels + packed_keys.size();
      float* const scores = value_panels + to_output.b().size();
      for (int64_t item = items.begin; item < items.end; ++item) {
        const int64_t head = item / blocks;
        if (item == items.begin || item % blocks == 0) {
          packed_keys.Pack(k.Get(frame, head), k.row_stride, k.column_stride,
                           key_panels);
          to_output.b().Pack(v.Get(frame, head), v.row_stride, v.column_stride,
                             value_panels);
        }
        const Range rows = Part(q.rows, blocks, item % blocks);
        to_scores.Multiply({q.Get(frame, head) + rows.begin * q.row_stride,
                            key_panels, scores, width},
                           {0, rows.size()});
        const float* const mask_rows = mask.Get(frame, head);
        for (int64_t row = 0; row < rows.size(); ++row) {
          float* const weights = scores + row * width;
          kernels->softmax(weights, scale,
                           mask_rows + (rows.begin + row) * mask.row_stride,
                           weights, keys);
          // A row has no NaN, or nothing else.
          if (nan_fill && std::isnan(*weights)) {
            std::fill_n(weights, keys, *nan_fill);
          }
        }
        to_output.Multiply(
            {scores, value_panels,
             y.Get(frame, head) + rows.begin * y.row_stride, y.row_stride},
            {0, rows.size()});
      }
    });
    return absl::OkStatus();
  });
}

}  // namespace

bool FuseAttention(Planner& planner, const OpView& scores) {
  const std::optional<Pattern> pattern = Match(planner, scores);
  if (!pattern) return false;
  for (const Node* node : pattern->between) planner.Absorb(*node);
  // V and the mask may come from nodes that have not had their turn.
  planner.Defer(*pattern->product, [&planner, first = &scores.node(), pattern] {
    Lower(planner, *first, *pattern);
  });
  return true;
}

}  // namespace nnrt::cpu
