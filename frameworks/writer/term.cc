#include "frameworks/writer/term.h"

#include <algorithm>

#include "graph/limits.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/choose.h"
#include "ops/elementwise/compare.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/series.h"
#include "ops/shape/concat.h"
#include "ops/shape/extents.h"
#include "ops/shape/generate.h"
#include "ops/shape/index.h"
#include "ops/shape/pad.h"
#include "ops/shape/reshape.h"
#include "ops/shape/slice.h"

namespace nnrt {

namespace {

Shape KnownShape(const Terms& extents) {
  Shape shape;
  for (const Term& extent : extents) {
    const std::optional<Dims> known = extent.graph().KnownInts(extent);
    shape.Append({known && known->size() == 1 && known->front() >= 0
                      ? known->front()
                      : kDynamic});
  }
  return shape;
}

TensorId ListOf(GraphWriter& graph, const Terms& extents) {
  const Shape known = KnownShape(extents);
  return known.IsStatic() ? graph.Ints(known.dims())
                          : TensorId{Stack(extents, 0)};
}

// Inference knows no extent of a shape that is computed, even in part.
Term Knowing(const Term& result, const Shape& shape) {
  if (std::optional<Shape> merged = Merge(result.shape(), shape)) {
    result.graph().tensor(result).shape = *std::move(merged);
  }
  return result;
}

template <typename B>
Term Join(const Terms& parts, int axis) {
  return parts[0].Apply<B>(TensorIds(parts.begin() + 1, parts.end()), {axis});
}

}  // namespace

int64_t Term::dim(int axis) const {
  return axis >= 0 && axis < rank() ? shape()[axis] : kDynamic;
}

Term Term::Extent(int64_t axis) const {
  if (shape().has_rank()) {
    const absl::StatusOr<int> index = NormalizeAxis("axis", axis, rank());
    if (!index.ok()) return {*graph_, graph_->Fail(index.status())};
    if (dim(*index) != kDynamic) return Int(dim(*index));
  }
  return ExtentList().Entry(axis);
}

Term Term::ExtentList() const {
  return {*graph_, graph_->Add<ShapeBuilder>({id_}, {}, DataType::kInt64)};
}

Term Term::AxisCount() const {
  if (shape().has_rank()) return Int(rank());
  return {*graph_, graph_->Add<RankBuilder>({id_}, {}, DataType::kInt64)};
}

Term Term::ElementCount() const {
  return ExtentList().Apply<ReduceProdBuilder>({graph_->Ints({0})}, {});
}

Terms Term::Extents(int begin, int end) const {
  Terms extents;
  for (int axis = begin; axis < end; ++axis) extents.push_back(Extent(axis));
  return extents;
}

Term Term::Int(int64_t value) const { return {*graph_, graph_->Int64(value)}; }

Term Term::Like(double value) const {
  if (!graph_->status().ok()) return *this;
  return {*graph_, graph_->Scalar(type(), value)};
}

Term Term::Filled(const Terms& extents, double value) const {
  return Knowing(Like(value).Apply<FillBuilder>({ListOf(*graph_, extents)}, {}),
                 KnownShape(extents));
}

Term Term::Sum(const Dims& axes, bool keep_dims) const {
  if (axes.empty()) return *this;
  return Apply<ReduceSumBuilder>({graph_->Ints(axes)}, {keep_dims});
}

Term Term::Mean(const Dims& axes) const {
  return Apply<ReduceMeanBuilder>({graph_->Ints(axes)}, {.keep_dims = true});
}

Term Term::Unsqueeze(int axis) const { return Apply<UnsqueezeBuilder>({axis}); }

Term Term::Squeeze(int axis) const {
  return Apply<SqueezeBuilder>(SqueezeAttrs{{axis}, dim(axis) != 1});
}

Term Term::Reshape(const Terms& extents) const {
  const Shape known = KnownShape(extents);
  const auto count = [&](int64_t extent) {
    return std::count(known.dims().begin(), known.dims().end(), extent);
  };
  if (count(kDynamic) <= (count(0) == 0 ? 1 : 0)) {
    return {*graph_, graph_->Reshape(id_, known)};
  }
  return Knowing(
      Apply<ReshapeBuilder>({ListOf(*graph_, extents)}, {.allow_zero = true}),
      known);
}

Term Term::Merge(int begin, int end) const {
  if (end == begin + 1) return *this;
  if (end == begin) return Unsqueeze(begin);
  Terms extents = Extents(0, begin + 1);
  for (int axis = begin + 1; axis < end; ++axis) {
    extents.back() = extents.back() * Extent(axis);
  }
  for (int axis = end; axis < rank(); ++axis) extents.push_back(Extent(axis));
  return Reshape(extents);
}

Term Term::Split(int axis, const Term& outer) const {
  const int64_t parts = KnownShape({outer})[0];
  if (parts == 0 || (parts > 0 && dim(axis) > 0 && dim(axis) % parts != 0)) {
    return {*graph_,
            graph_->Fail(InvalidError("axis ", axis, " of ", shape().ToString(),
                                      " does not divide by ", parts))};
  }
  Terms extents = Extents(0, axis);
  extents.insert(extents.end(), {outer, Extent(axis) / outer});
  for (int next = axis + 1; next < rank(); ++next) {
    extents.push_back(Extent(next));
  }
  return Reshape(extents);
}

Term Term::Expand(const Terms& extents) const {
  if (shape().IsStatic() && shape() == KnownShape(extents)) return *this;
  return Apply<ExpandBuilder>({ListOf(*graph_, extents)}, {});
}

Term Term::Slice(int axis, int64_t begin, int64_t end, int64_t step) const {
  if (begin == 0 && step == 1 &&
      (end == kEnd || (end >= 0 && end == dim(axis)))) {
    return *this;
  }
  const auto list = [&](int64_t value, int64_t others) {
    Dims values(std::max(rank(), axis + 1), others);
    values[axis] = value;
    return graph_->Ints(values);
  };
  return Apply<StridedSliceBuilder>(
      {list(begin, 0), list(end, kEnd), list(step, 1)}, {});
}

Term Term::Slice(int axis, const Term& begin, const Term& end,
                 const Term& step) const {
  if (const Shape known = KnownShape({begin, end, step});
      graph_->IsConstant(begin) && graph_->IsConstant(end) &&
      known.IsStatic()) {
    return Slice(axis, known[0], known[1], known[2]);
  }
  Shape known = shape();
  if (axis < rank()) known[axis] = kDynamic;
  return Knowing(
      Apply<SliceAxesBuilder>({begin.Unsqueeze(0), end.Unsqueeze(0),
                               graph_->Ints({axis}), step.Unsqueeze(0)},
                              {}),
      known);
}

Term Term::Take(int axis, const Term& indices) const {
  return Apply<GatherBuilder>({indices, graph_->Ints({axis})}, {});
}

Term Term::Pad(int axis, const Term& before, const Term& after,
               float value) const {
  if (axis >= rank() || KnownShape({before, after}) == Shape{0, 0}) {
    return *this;
  }
  Terms pads(2 * static_cast<size_t>(rank()), Int(0));
  pads[2 * axis] = before;
  pads[2 * axis + 1] = after;
  Shape known = shape();
  known[axis] = kDynamic;
  return Knowing(
      Apply<PadBuilder>({graph_->Reshape(ListOf(*graph_, pads), {rank(), 2})},
                        {value}),
      known);
}

Term Term::Iota() const {
  return Int(0).Apply<ProgressionBuilder>({id_, Int(1)}, {});
}

Term Term::Along(int axis, int rank) const {
  Term result = *this;
  for (int i = 0; i < rank; ++i) {
    if (i != axis) result = result.Unsqueeze(i);
  }
  return result;
}

Term Term::DepthToSpace(int64_t size, bool channel_first) const {
  if (size < 1 || size > kMaxWindowValue || !MayDivide(dim(3), size * size)) {
    return {*graph_, graph_->Fail(InvalidError(
                         "the channels do not divide into blocks of ", size,
                         "x", size))};
  }
  const Term block = Int(size);
  const Term channels = Extent(3) / block / block;
  Terms extents = {Extent(0), Extent(1), Extent(2), block, block, channels};
  if (channel_first) std::swap(extents[3], extents[5]);
  return Reshape(extents)
      .Transpose(channel_first ? Dims{0, 1, 4, 2, 5, 3}
                               : Dims{0, 1, 3, 2, 4, 5})
      .Reshape({Extent(0), Extent(1) * block, Extent(2) * block, channels});
}

Term Term::SpaceToDepth(int64_t size, bool channel_first) const {
  if (size < 1 || size > kMaxWindowValue || !MayDivide(dim(1), size) ||
      !MayDivide(dim(2), size)) {
    return {*graph_,
            graph_->Fail(InvalidError(
                "the image does not divide into blocks of ", size, "x", size))};
  }
  const Term block = Int(size);
  const Term rows = Extent(1) / block;
  const Term columns = Extent(2) / block;
  return Reshape({Extent(0), rows, block, columns, block, Extent(3)})
      .Transpose(channel_first ? Dims{0, 1, 3, 5, 2, 4}
                               : Dims{0, 1, 3, 2, 4, 5})
      .Merge(3, 6);
}

Term Term::Reversed(int64_t axis) const {
  return Apply<SliceAxesBuilder>(
      {graph_->Ints({-1}), graph_->Ints({std::numeric_limits<int64_t>::min()}),
       graph_->Ints({axis}), graph_->Ints({-1})},
      {});
}

Term Term::FromStart(TensorId extent) const {
  return Where(IsLess(*this, Int(0)), *this + Term(*graph_, extent), *this);
}

Term operator+(const Term& a, const Term& b) { return a.With<AddBuilder>(b); }
Term operator-(const Term& a, const Term& b) { return a.With<SubBuilder>(b); }
Term operator*(const Term& a, const Term& b) { return a.With<MulBuilder>(b); }
Term operator/(const Term& a, const Term& b) { return a.With<DivBuilder>(b); }

Term IsEqual(const Term& a, const Term& b) { return a.With<EqualBuilder>(b); }
Term IsLess(const Term& a, const Term& b) { return a.With<LessBuilder>(b); }

Term Where(const Term& condition, const Term& a, const Term& b) {
  return condition.Apply<WhereBuilder>({a, b}, {});
}

void RequireEqual(const Term& a, const Term& b, const std::string& fault) {
  a.graph().Require(IsEqual(a, b), fault);
}

void RequireBroadcastsTo(const Term& operand, const Term& x, const char* name) {
  const Shape from = operand.shape();
  // Any other misfit fails the arithmetic itself.
  bool may_widen = !from.has_rank();
  for (int back = 1; back <= from.rank(); ++back) {
    may_widen |= from[from.rank() - back] != 1 && x.dim(x.rank() - back) <= 1;
  }
  if (!may_widen) return;
  const Term both = operand.Apply<ExpandBuilder>({x.ExtentList()}, {});
  RequireEqual(both.ElementCount(), x.ElementCount(),
               absl::StrCat(name, " does not broadcast to the result"));
}

Term Concat(const Terms& parts, int axis) {
  return parts.size() == 1 ? parts[0] : Join<ConcatBuilder>(parts, axis);
}

Term Stack(const Terms& parts, int axis) {
  return parts.size() == 1 ? parts[0].Unsqueeze(axis)
                           : Join<StackBuilder>(parts, axis);
}

Dims AxisRange(int begin, int end) {
  Dims axes;
  for (int axis = begin; axis < end; ++axis) axes.push_back(axis);
  return axes;
}

}  // namespace nnrt
