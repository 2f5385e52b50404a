// Formulas over tensors, for the operators that become many nodes.
#ifndef NNRT_FRAMEWORKS_WRITER_TERM_H_
#define NNRT_FRAMEWORKS_WRITER_TERM_H_

#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include "frameworks/writer/graph_writer.h"

namespace nnrt {

class Term;
using Terms = std::vector<Term>;

// A tensor together with its writer. Each function adds nodes, which fold where
// their inputs are constants. An extent is an INT64 scalar, and so the same
// formula serves static and dynamic shapes. Axes are not negative.
class Term {
 public:
  static constexpr int64_t kEnd = std::numeric_limits<int64_t>::max();

  Term(GraphWriter& graph, TensorId id) : graph_(&graph), id_(id) {}

  // NOLINTNEXTLINE(google-explicit-constructor)
  operator TensorId() const { return id_; }

  GraphWriter& graph() const { return *graph_; }
  DataType type() const { return graph_->type(id_); }
  Shape shape() const { return graph_->shape(id_); }
  int rank() const { return shape().rank(); }
  // kDynamic also for an axis that is not there, as after an error.
  int64_t dim(int axis) const;

  // The axis may be negative.
  Term Extent(int64_t axis) const;
  // These three work for any rank, even one that is not known.
  Term ExtentList() const;
  Term AxisCount() const;
  Term ElementCount() const;
  Terms Extents(int begin, int end) const;
  Terms Extents() const { return Extents(0, rank()); }
  Term Int(int64_t value) const;
  // These two have this tensor's type.
  Term Like(double value) const;
  Term Filled(const Terms& extents, double value) const;

  template <typename B>
  Term Apply(typename B::Attrs attrs = {}) const {
    return Apply<B>(TensorIds(), std::move(attrs));
  }
  // This tensor is the first input.
  template <typename B>
  Term Apply(TensorIds others, typename B::Attrs attrs) const {
    others.insert(others.begin(), id_);
    return {*graph_, graph_->Add<B>(std::move(others), std::move(attrs))};
  }
  template <typename B>
  Term With(const Term& other) const {
    return Apply<B>({other}, {});
  }
  Term Sum(const Dims& axes, bool keep_dims = false) const;
  // Keeps the axes.
  Term Mean(const Dims& axes) const;

  Term Cast(DataType to) const { return {*graph_, graph_->Cast(id_, to)}; }
  // FLOAT16 becomes FLOAT32, so that a formula rounds only once.
  Term Widened() const {
    return type() == DataType::kFloat16 ? Cast(DataType::kFloat32) : *this;
  }

  Term Transpose(const Dims& perm) const {
    return {*graph_, graph_->Transpose(id_, perm)};
  }
  Term Unsqueeze(int axis) const;
  Term Squeeze(int axis) const;
  Term Reshape(const Terms& extents) const;
  // Makes one axis of [begin, end).
  Term Merge(int begin, int end) const;
  // Makes two axes of one.
  Term Split(int axis, const Term& outer) const;
  Term Expand(const Terms& extents) const;
  Term Slice(int axis, int64_t begin, int64_t end, int64_t step = 1) const;
  Term Slice(int axis, const Term& begin, const Term& end,
             const Term& step) const;
  // One position of an axis, which is dropped.
  Term At(int axis, int64_t index) const {
    return Slice(axis, index, index + 1).Squeeze(axis);
  }
  Term Take(int axis, const Term& indices) const;
  Term Pad(int axis, const Term& before, const Term& after,
           float value = 0) const;
  // Of an extent: 0, 1, and so on, short of it.
  Term Iota() const;
  // Of a list: a tensor of `rank` axes that runs along one of them.
  Term Along(int axis, int rank) const;
  // The Iota of one of its extents, shaped to broadcast with it.
  Term Positions(int axis) const {
    return Extent(axis).Iota().Along(axis, rank());
  }
  // At(0, index), for any rank and for a negative index.
  Term Entry(int64_t index) const { return Take(0, Int(index)); }
  // Of NHWC images. Along the channels, the place in the block changes slowest,
  // unless `channel_first`.
  Term DepthToSpace(int64_t size, bool channel_first = false) const;
  Term SpaceToDepth(int64_t size, bool channel_first = false) const;
  Term Reversed(int64_t axis) const;
  // Of indices: adds the extent to those that are negative.
  Term FromStart(TensorId extent) const;

 private:
  GraphWriter* graph_;
  TensorId id_;
};

Term operator+(const Term& a, const Term& b);
Term operator-(const Term& a, const Term& b);
Term operator*(const Term& a, const Term& b);
Term operator/(const Term& a, const Term& b);
// With a plain double, `term + 1` could also mean the sum of two ids.
template <typename T>
concept Number = std::is_arithmetic_v<T>;
Term operator+(const Term& a, Number auto b) { return a + a.Like(b); }
Term operator-(const Term& a, Number auto b) { return a - a.Like(b); }
Term operator*(const Term& a, Number auto b) { return a * a.Like(b); }
Term operator/(const Term& a, Number auto b) { return a / a.Like(b); }

Term IsEqual(const Term& a, const Term& b);
Term IsLess(const Term& a, const Term& b);
Term Where(const Term& condition, const Term& a, const Term& b);
// These take one part or more.
Term Concat(const Terms& parts, int axis);
Term Stack(const Terms& parts, int axis);

// These two check at run time what the shapes leave open until then.
void RequireEqual(const Term& a, const Term& b, const std::string& fault);
// For an operand of arithmetic with x, which must not widen the result.
void RequireBroadcastsTo(const Term& operand, const Term& x, const char* name);

// begin, begin + 1, and so on, short of `end`.
Dims AxisRange(int begin, int end);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_WRITER_TERM_H_
