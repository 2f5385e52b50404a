#include "frameworks/import/onnx/composite.h"

#include <utility>

#include "ops/elementwise/compare.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/series.h"
#include "ops/shape/scatter.h"

namespace nnrt::onnx {

namespace {

// 0, and the running totals of a list.
Term Bounds(const Term& sizes) {
  return sizes.With<CumulateBuilder>(sizes.Int(0))
      .Pad(0, sizes.Int(1), sizes.Int(0));
}

// Items [outer, size, inner] lie one after another, and are joined along their
// second axis. Gives, by outer and joined position, the row of `inner`
// elements.
Term RowsOfJoined(const Term& sizes, const Term& outer) {
  const Term bounds = Bounds(sizes);
  const Term places = bounds.Entry(-1).Iota();
  const Term items =
      places.Unsqueeze(1)
          .With<GreaterEqualBuilder>(bounds.Slice(0, 1, Term::kEnd))
          .Cast(DataType::kInt64)
          .Sum({1});
  const Term firsts = bounds.Take(0, items);
  return firsts * outer + outer.Iota().Unsqueeze(1) * sizes.Take(0, items) +
         (places - firsts);
}

Term Product(const Terms& extents, int begin, int end, const Term& like) {
  Term product = like.Int(1);
  for (int axis = begin; axis < end; ++axis) product = product * extents[axis];
  return product;
}

Term AsList(const Term& x) { return x.Reshape({x.ElementCount()}); }

}  // namespace

FlatSequence::FlatSequence(GraphWriter& graph, const Composite& sequence)
    : elements(graph, graph.Filled(sequence.type, {0}, 0)),
      shapes(graph, graph.Filled(DataType::kInt64, {0, 0}, 0)),
      rank(sequence.rank) {
  Terms parts;
  for (const TensorId id : sequence.parts) parts.emplace_back(graph, id);
  if (sequence.form == Composite::kFlat) {
    elements = parts[0];
    shapes = parts[1];
    if (rank) shapes = shapes.Reshape({Length(), shapes.Int(*rank)});
  } else if (sequence.form == Composite::kPieces) {
    const Term& x = parts[0];
    const Term& sizes = parts[1];
    const Terms extents = x.Extents();
    const int axis = sequence.axis;
    const Term rows = x.Merge(axis + 1, x.rank()).Merge(0, axis + 1);
    const Term places = RowsOfJoined(sizes, Product(extents, 0, axis, x));
    elements = AsList(rows.Apply<ScatterSlicesBuilder>(
        {AsList(places).Unsqueeze(1), rows}, {}));
    Terms columns = {x.Int(0).Expand({sizes.Extent(0), x.Int(0)})};
    for (int i = 0; i < x.rank(); ++i) {
      if (i == axis && sequence.squeezes) continue;
      columns.push_back((i == axis ? sizes : extents[i].Expand(sizes.Extents()))
                            .Unsqueeze(1));
    }
    shapes = Concat(columns, 1);
  } else if (!parts.empty()) {
    Terms rows;
    for (Term& item : parts) {
      rows.push_back(item.ExtentList());
      item = AsList(item);
    }
    elements = Concat(parts, 0);
    shapes = Stack(rows, 0);
  }
}

Composite FlatSequence::AsComposite() const {
  return {Composite::kFlat, {elements, shapes}, elements.type(), rank};
}

Term FlatSequence::Starts() const {
  return Bounds(
      shapes.Apply<ReduceProdBuilder>({shapes.graph().Ints({1})}, {}));
}

Term FlatSequence::Joined(int axis, bool is_new) const {
  GraphWriter& graph = shapes.graph();
  graph.Require(IsLess(shapes.Int(0), Length()), "the sequence is empty");
  Terms extents;
  Term sizes = shapes.Int(1).Expand({Length()});
  for (int i = 0; i < rank.value_or(0); ++i) {
    const Term column = shapes.At(1, i);
    extents.push_back(column.Entry(0));
    if (i == axis && !is_new) {
      sizes = column;
      continue;
    }
    RequireEqual(
        IsEqual(column, extents.back()).Cast(DataType::kInt64).Sum({0}),
        Length(), absl::StrCat("the items differ on axis ", i));
  }
  if (is_new) extents.insert(extents.begin() + axis, Length());
  extents[axis] = sizes.Sum({0});
  const int count = static_cast<int>(extents.size());
  return elements
      .Reshape({Product(extents, 0, axis + 1, sizes),
                Product(extents, axis + 1, count, sizes)})
      .Take(0, RowsOfJoined(sizes, Product(extents, 0, axis, sizes)))
      .Reshape(extents);
}

TensorId Composites::Add(GraphWriter& graph, Composite value) {
  const TensorId id = graph.Int64(0);
  const Buffer& identity = graph.tensor(id).data;
  if (graph.status().ok()) {
    entries_[identity.data()] = {identity, std::move(value)};
  }
  return id;
}

const Composite* Composites::Find(const Tensor& tensor) const {
  const auto found = entries_.find(tensor.data.data());
  return found != entries_.end() ? &found->second.value : nullptr;
}

TensorIds Composites::Spread(GraphWriter& graph, const TensorIds& values,
                             std::vector<Spreading>& spreadings) const {
  spreadings.resize(values.size());
  TensorIds tensors;
  for (size_t i = 0; i < values.size(); ++i) {
    const auto find = [&](TensorId id) {
      return id != kNoTensor ? Find(graph.tensor(id)) : nullptr;
    };
    Spreading& spreading = spreadings[i];
    TensorId id = values[i];
    const Composite* value = find(id);
    if (value != nullptr && value->form == Composite::kOptional) {
      spreading.is_optional = true;
      tensors.push_back(value->parts[0]);
      id = value->parts[1];
      value = find(id);
    } else if (spreading.is_optional) {
      tensors.push_back(graph.Scalar(DataType::kBool, 1));
    }
    spreading.is_sequence = value != nullptr;
    if (value == nullptr) {
      tensors.push_back(id);
      continue;
    }
    const FlatSequence flat(graph, *value);
    tensors.insert(tensors.end(), {flat.elements, flat.shapes});
    if (flat.rank) spreading.rank = flat.rank;
  }
  return tensors;
}

TensorIds Composites::Collect(GraphWriter& graph, const TensorIds& tensors,
                              const std::vector<Spreading>& spreadings) {
  TensorIds values;
  const auto* next = tensors.begin();
  for (const auto& [is_optional, is_sequence, rank] : spreadings) {
    if (tensors.end() - next < 1 + int{is_optional} + int{is_sequence}) break;
    const TensorId flag = is_optional ? *next++ : kNoTensor;
    TensorId id = *next++;
    if (is_sequence) {
      id = Add(graph, {Composite::kFlat, {id, *next++}, graph.type(id), rank});
    }
    values.push_back(
        is_optional ? Add(graph, {Composite::kOptional, {flag, id}}) : id);
  }
  values.insert(values.end(), next, tensors.end());
  return values;
}

}  // namespace nnrt::onnx
