#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "device/cpu/operators/gemm.h"
#include "device/cpu/operators/lowering.h"
#include "device/cpu/operators/matrices.h"
#include "ops/nn/transformer.h"

namespace nnrt::cpu {

namespace {

using enum AttentionBuilder::Input;

// Queries per pass: whole tiles, whose scores stay in the L1 or L2 cache.
constexpr int64_t kQueryBlock = int64_t{4} * kMaxTileRows;
constexpr int64_t kSoftmaxCost = 30;

// Reads the operands, with the same leading axes. Where keys or values come as
// IsSharedByHeads left them, the heads of all others are split to match.
class OperandReader {
 public:
  OperandReader(Planner& planner, const OpView& op)
      : planner_(planner), op_(op) {
    for (const int input : {kKey, kValue}) {
      if (const Strided value = planner.Read(op.node().inputs[input]);
          value.shape.rank() > op.shape(input).rank()) {
        shared_heads_ = value.shape.dims().end()[-4];
      }
    }
    batch_ = BatchOf(
        Split(Strided::Dense({}, DataType::kFloat32, op.output().shape)));
  }

  const Shape& batch() const { return batch_; }

  Matrices Query() const {
    return {WithDenseRows(planner_, Split(Read(kQuery))), batch_};
  }

  // As [depth, columns], of which either is dense.
  Matrices Factor(int input, bool transposed, int64_t keys) const {
    Strided value = Read(input);
    if (value.shape.rank() == op_.shape(input).rank()) {
      value = Split(value);
    } else if (value.shape.dims().end()[-4] != shared_heads_) {
      value = Split(*planner_.Densify(value).Reshaped(op_.shape(input)));
    }
    const int last = value.shape.rank() - 1;
    if (transposed) {
      std::swap(value.shape[last], value.shape[last - 1]);
      std::swap(value.strides[last], value.strides[last - 1]);
    }
    if (input == kKey) value = WithColumns(value, keys);
    const bool is_dense =
        value.strides[last] == 1 || value.strides[last - 1] == 1;
    return {is_dense ? value : planner_.Densify(value), batch_};
  }

  // With dense rows of `keys`. One that is left out is null.
  Matrices Mask(int input, int64_t keys) const {
    if (!op_.has_input(input)) {
      return {{.shape = {1, 1}, .strides = {0, 0}}, batch_};
    }
    Strided value = Read(input);
    while (value.shape.rank() < 2) {
      value = *value.Reshaped(Shape{1}.Append(value.shape));
    }
    return {Split(WithDenseRows(planner_, WithColumns(value, keys))), batch_};
  }

  Matrices Result() const {
    return {Split(planner_.WriteRows(op_.node().outputs[0])), batch_};
  }

 private:
  Strided Read(int input) const {
    return planner_.Read(op_.node().inputs[input]);
  }

  static Strided WithColumns(Strided value, int64_t columns) {
    if (value.shape.back() == columns) return value;
    value.shape[value.shape.rank() - 1] = columns;
    value.strides.back() = 0;
    return value;
  }

  Strided Split(Strided value) const {
    const int axis = value.shape.rank() - 3;
    if (shared_heads_ == 0 || axis < 0) return value;
    const int64_t outer = std::min(value.shape[axis], shared_heads_);
    const int64_t group = value.shape[axis] /= outer;
    value.shape.dims().insert(value.shape.dims().begin() + axis, outer);
    const int64_t stride = value.strides[axis] * group;
    value.strides.insert(value.strides.begin() + axis, stride);
    return value;
  }

  Planner& planner_;
  const OpView& op_;
  int64_t shared_heads_ = 0;
  Shape batch_;
};

class AttentionTask {
 public:
  AttentionTask(Planner& planner, const OpView& op, const OperandReader& read)
      : kernels_(&planner.kernels()),
        attrs_(&AttrsOf<AttentionAttrs>(op.node())),
        heads_(read.batch().NumElements()),
        v_(read.Factor(kValue, false, 0)),
        q_(read.Query()),
        k_(read.Factor(kKey, !attrs_->transposed_keys, v_.rows)),
        bias_(read.Mask(kBias, v_.rows)),
        mask_(read.Mask(kMask, v_.rows)),
        scale_(planner.ReadDense(op.node().inputs[kScale])),
        y_(read.Result()),
        // Whole vectors of keys keep the first product on its fast path.
        width_(RoundUp(v_.rows, kernels_->lanes)),
        to_scores_(planner.target(), {*kernels_, k_.rows, width_},
                   {RowStride(q_)}),
        to_output_(planner.target(), {*kernels_, v_.rows, v_.columns},
                   {width_}),
        scratch_(planner.ScratchPerThread(
            has_few_queries() ? kMaxLooseRows * width_
                              : to_scores_.b().size() + to_output_.b().size() +
                                    kQueryBlock * width_)) {}

  absl::Status operator()(const Frame& frame) const {
    const int64_t row_cost = v_.rows * (k_.rows + v_.columns + kSoftmaxCost);
    if (!has_few_queries()) {
      const int64_t blocks = CeilDiv(y_.rows, kQueryBlock);
      frame.workers.ForRanges(
          heads_ * blocks, std::max<int64_t>(y_.rows / blocks, 8) * row_cost,
          [&](Range items, int thread) {
            AttendPacked(frame, items, blocks, scratch_.Get(frame, thread));
          });
      return absl::OkStatus();
    }
    // The queries of heads that share their keys go together.
    const bool shares = !k_.batch.empty() && k_.batch_strides.back() == 0 &&
                        v_.batch_strides.back() == 0;
    const int64_t rows = y_.rows * (shares ? k_.batch.back() : 1);
    const int64_t blocks = CeilDiv(rows, kMaxLooseRows);
    frame.workers.ForRanges(
        heads_ * y_.rows / rows * blocks, 8 * row_cost,
        [&](Range items, int thread) {
          for (int64_t item = items.begin; item < items.end; ++item) {
            const Range part = Part(rows, blocks, item % blocks);
            AttendInPlace(frame, item / blocks * rows + part.begin, part.size(),
                          scratch_.Get(frame, thread));
          }
        });
    return absl::OkStatus();
  }

 private:
  bool has_few_queries() const { return y_.rows <= kMaxLooseRows; }

  // One row is repeated for each query.
  static int64_t RowStride(const Matrices& m) {
    return m.rows == 1 ? 0 : m.row_stride;
  }
  template <typename T = float>
  static T* Row(const Frame& frame, const Matrices& m, int64_t head,
                int64_t row) {
    return m.ref.is_null() ? nullptr
                           : m.Get<T>(frame, head) + row * RowStride(m);
  }

  // Turns some queries' scores into weights.
  void Weigh(const Frame& frame, int64_t head, Range queries,
             float* scores) const {
    float scale = *frame.Get(scale_);
    Rows bias = {Row(frame, bias_, head, queries.begin), RowStride(bias_), 1};
    if (const auto* mask = Row<uint8_t>(frame, mask_, head, queries.begin)) {
      const float* early =
          attrs_->bias_last ? nullptr : std::exchange(bias.data, nullptr);
      for (int64_t i = 0; i < queries.size(); ++i) {
        kernels_->hide(scores + i * width_, scale,
                       early != nullptr ? early + i * bias.row_stride : nullptr,
                       mask + i * RowStride(mask_), attrs_->mask_hides,
                       attrs_->fill, v_.rows);
      }
      scale = 1;
    }
    kernels_->softmax({scores, scores, queries.size(), v_.rows, width_}, scale,
                      bias);
    for (int64_t i = 0; i < queries.size() && attrs_->nan_fill; ++i) {
      // A row has no NaN, or nothing else.
      if (std::isnan(scores[i * width_])) {
        std::fill_n(scores + i * width_, v_.rows, *attrs_->nan_fill);
      }
    }
  }

  // `first` counts the queries of all heads.
  void AttendInPlace(const Frame& frame, int64_t first, int64_t count,
                     float* scratch) const {
    std::array<const float*, kMaxLooseRows> queries;
    std::array<float*, kMaxLooseRows> scores;
    std::array<float*, kMaxLooseRows> results;
    for (int64_t i = 0; i < count; ++i) {
      const auto [head, query] = std::div(first + i, y_.rows);
      queries[i] = Row(frame, q_, head, query);
      scores[i] = scratch + i * width_;
      results[i] = Row(frame, y_, head, query);
    }
    const auto multiply = [&](const float* const* a, const Matrices& b,
                              float* const* y) {
      const bool has_rows = b.column_stride == 1;
      (has_rows ? kernels_->loose.times_rows
                : kernels_->loose.times_columns)[count - 1](
          a, b.Get(frame, first / y_.rows),
          has_rows ? b.row_stride : b.column_stride, b.rows, b.columns, y);
    };
    multiply(queries.data(), k_, scores.data());
    for (int64_t i = 0; i < count; ++i) {
      const auto [head, query] = std::div(first + i, y_.rows);
      Weigh(frame, head, {query, query + 1}, scores[i]);
    }
    multiply(scores.data(), v_, results.data());
  }

  // An item is one of the `blocks` of a head's queries.
  void AttendPacked(const Frame& frame, Range items, int64_t blocks,
                    float* key_panels) const {
    float* const value_panels = key_panels + to_scores_.b().size();
    float* const scores = value_panels + to_output_.b().size();
    const PackedMatrix packed_keys(*kernels_, k_.rows, k_.columns);
    const float* keys = nullptr;
    const float* values = nullptr;
    for (int64_t item = items.begin; item < items.end; ++item) {
      const int64_t head = item / blocks;
      if (const float* next = k_.Get(frame, head); next != keys) {
        packed_keys.Pack(keys = next, k_.row_stride, k_.column_stride,
                         key_panels);
      }
      if (const float* next = v_.Get(frame, head); next != values) {
        to_output_.b().Pack(values = next, v_.row_stride, v_.column_stride,
                            value_panels);
      }
      const Range rows = Part(y_.rows, blocks, item % blocks);
      to_scores_.Multiply(
          {Row(frame, q_, head, rows.begin), key_panels, scores, width_},
          {0, rows.size()});
      Weigh(frame, head, rows, scores);
      to_output_.Multiply({scores, value_panels,
                           Row(frame, y_, head, rows.begin), y_.row_stride},
                          {0, rows.size()});
    }
  }

  const Kernels* kernels_;
  const AttentionAttrs* attrs_;
  int64_t heads_;
  Matrices v_;
  Matrices q_;
  Matrices k_;
  Matrices bias_;
  Matrices mask_;
  Ref scale_;
  Matrices y_;
  int64_t width_;
  Gemm to_scores_;
  Gemm to_output_;
  ThreadScratch scratch_;
};

bool IsTuned(const OpView& op) {
  return IsFloat32(op.input(kQuery)) && op.input(kKey).size() > 0 &&
         op.input(kValue).size() > 0;
}

bool LowerAttention(Planner& planner, const OpView& op) {
  if (!IsTuned(op)) return false;
  planner.Emit("attention",
               AttentionTask(planner, op, OperandReader(planner, op)));
  return true;
}

constexpr Lowering kLowerings[] = {{kOpAttention, LowerAttention}};

}  // namespace

bool IsSharedByHeads(Planner& planner, const OpView& reshape,
                     const Strided& value) {
  const TensorId id = reshape.node().outputs[0];
  const Node* reader = planner.stage().SoleReader(id);
  const int rank = value.shape.rank();
  if (reader == nullptr || reader->type() != kOpAttention || rank < 4 ||
      (reader->inputs[kKey] != id && reader->inputs[kValue] != id)) {
    return false;
  }
  const Shape merged = value.shape.Slice(0, rank - 4)
                           .Append({value.shape.Product(rank - 4, rank - 2),
                                    value.shape[rank - 2], value.shape.back()});
  return merged == reshape.output().shape &&
         IsTuned(planner.stage().Bind(*reader).view());
}

Lowerings AttentionLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
