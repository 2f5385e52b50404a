// Sequences and optionals.
#include <algorithm>
#include <optional>
#include <utility>

#include "frameworks/import/onnx/converter.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/compare.h"
#include "ops/reduce/series.h"
#include "ops/shape/reshape.h"

namespace nnrt::onnx {

namespace {

// Longer sequences cost no node for each item.
constexpr int64_t kMostListed = 1024;

TensorId Keep(NodeReader& node, Composite value) {
  return node.scope().library().composites().Add(node.graph(),
                                                 std::move(value));
}

Composite ReadSequence(NodeReader& node) {
  const Composite* value = node.CompositeIn(0);
  if (value != nullptr && value->form != Composite::kOptional) return *value;
  node.Invalid("input 0 must be a sequence");
  return {.type = DataType::kFloat32};
}

Term Length(GraphWriter& graph, const Composite& sequence) {
  return sequence.form == Composite::kList
             ? Term(graph, graph.Int64(std::ssize(sequence.parts)))
             : Term(graph, sequence.parts[1]).Extent(0);
}

// Counted from the start. The last one that is allowed is the default.
Term ReadPosition(NodeReader& node, int input, const Composite& sequence,
                  bool may_follow_last) {
  GraphWriter& graph = node.graph();
  const Term length = Length(graph, sequence);
  const Term last = may_follow_last ? length : length - 1.0;
  const Term position = node.Has(input) ? node.Operand(input)
                                              .Cast(DataType::kInt64)
                                              .Reshape({})
                                              .FromStart(length)
                                        : last;
  graph.Require(
      position.With<GreaterEqualBuilder>(last.Int(0))
          .With<LogicalAndBuilder>(position.With<LessEqualBuilder>(last)),
      "the position is outside the sequence");
  return position;
}

// The index among the parts, if the importer can tell it.
std::optional<int64_t> InList(const Composite& sequence, const Term& position) {
  const std::optional<Dims> known = position.graph().KnownInts(position);
  if (sequence.form != Composite::kList || !known ||
      !position.graph().status().ok()) {
    return std::nullopt;
  }
  return known->front();
}

Term Between(const Term& x, int axis, const Term& begin, const Term& end) {
  return x.Slice(axis, begin, end, x.Int(1));
}

// Puts `item`, if there is one, in place of the items from `begin` to `end`.
Composite Spliced(GraphWriter& graph, const Composite& sequence,
                  const Term& begin, const Term& end,
                  const std::optional<Term>& item) {
  FlatSequence flat(graph, sequence);
  const Term starts = flat.Starts();
  const Term zero = starts.Int(0);
  const Term all = starts.Int(Term::kEnd);
  if (item) {
    flat.shapes = flat.shapes.Reshape({flat.Length(), item->AxisCount()});
  }
  Terms elements = {Between(flat.elements, 0, zero, starts.Take(0, begin)),
                    Between(flat.elements, 0, starts.Take(0, end), all)};
  Terms shapes = {Between(flat.shapes, 0, zero, begin),
                  Between(flat.shapes, 0, end, all)};
  if (item) {
    elements.insert(elements.begin() + 1,
                    item->Reshape({item->ElementCount()}));
    shapes.insert(shapes.begin() + 1, item->ExtentList().Unsqueeze(0));
    if (item->shape().has_rank()) flat.rank = item->rank();
  }
  flat.elements = Concat(elements, 0);
  flat.shapes = Concat(shapes, 0);
  return flat.AsComposite();
}

TensorId KeepList(NodeReader& node, DataType type, TensorIds items) {
  std::optional<int> rank;
  for (const TensorId id : items) {
    const Term item(node.graph(), id);
    if (item.type() != type) {
      node.Invalid("the items of a sequence must have one type");
    }
    if (item.shape().has_rank()) rank = item.rank();
  }
  return Keep(node, {Composite::kList, std::move(items), type, rank});
}

TensorId SequenceEmpty(NodeReader& node) {
  return KeepList(
      node,
      node.HasAttribute("dtype") ? node.Type("dtype") : DataType::kFloat32, {});
}

TensorId SequenceConstruct(NodeReader& node) {
  return KeepList(node, node.Operand(0).type(), node.AllInputs());
}

TensorId SequenceLength(NodeReader& node) {
  return Length(node.graph(), ReadSequence(node));
}

TensorId SequenceInsert(NodeReader& node) {
  Composite sequence = ReadSequence(node);
  const Term item = node.Operand(1);
  const Term position = ReadPosition(node, 2, sequence, true);
  const std::optional<int64_t> index = InList(sequence, position);
  if (!index || std::ssize(sequence.parts) >= kMostListed) {
    return Keep(node,
                Spliced(node.graph(), sequence, position, position, item));
  }
  sequence.parts.insert(sequence.parts.begin() + *index, item);
  return KeepList(node, sequence.type, sequence.parts);
}

TensorId SequenceErase(NodeReader& node) {
  Composite sequence = ReadSequence(node);
  const Term position = ReadPosition(node, 1, sequence, false);
  const std::optional<int64_t> index = InList(sequence, position);
  if (!index) {
    return Keep(node, Spliced(node.graph(), sequence, position, position + 1.0,
                              std::nullopt));
  }
  sequence.parts.erase(sequence.parts.begin() + *index);
  return KeepList(node, sequence.type, sequence.parts);
}

TensorId SequenceAt(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const Composite sequence = ReadSequence(node);
  node.In(1);
  const Term position = ReadPosition(node, 1, sequence, false);
  if (const auto index = InList(sequence, position)) {
    return sequence.parts[*index];
  }
  if (sequence.form == Composite::kPieces) {
    const Term x(graph, sequence.parts[0]);
    if (sequence.squeezes) return x.Take(sequence.axis, position);
    const Term sizes(graph, sequence.parts[1]);
    const Term end = sizes.With<CumulateBuilder>(x.Int(0)).Take(0, position);
    return Between(x, sequence.axis, end - sizes.Take(0, position), end);
  }
  const FlatSequence flat(graph, sequence);
  const Term starts = flat.Starts();
  return Between(flat.elements, 0, starts.Take(0, position),
                 starts.Take(0, position + 1.0))
      .Apply<ReshapeBuilder>({flat.shapes.Take(0, position)},
                             {.allow_zero = true});
}

TensorId SplitToSequence(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const int axis = node.Axis("axis", 0, node.Rank(0));
  const bool squeezes = !node.Flag("keepdims", true) && !node.Has(1);
  const Term x = node.Operand(0);
  const Term extent = x.Extent(axis);
  Term sizes = node.Has(1) ? node.Operand(1).Cast(DataType::kInt64) : x.Int(1);
  if (!node.Has(1) || node.Rank(1) == 0) {
    graph.Require(IsLess(x.Int(0), sizes),
                  "the size of the pieces must be positive");
    const Term step = sizes.With<MaximumBuilder>(x.Int(1));
    sizes = (extent - x.Int(0).Apply<ProgressionBuilder>({extent, step}, {}))
                .With<MinimumBuilder>(step);
  } else {
    const Term positive = node.Operand(1, 1)
                              .Cast(DataType::kInt64)
                              .With<MaximumBuilder>(x.Int(0));
    for (const Term& list : {sizes, positive}) {
      RequireEqual(list.Sum({0}), extent,
                   "the sizes must add up to the axis, and none be negative");
    }
  }
  return Keep(node, {Composite::kPieces,
                     {x, sizes},
                     x.type(),
                     x.rank() - (squeezes ? 1 : 0),
                     axis,
                     squeezes});
}

TensorId ConcatFromSequence(NodeReader& node) {
  const Composite sequence = ReadSequence(node);
  const bool is_new = node.Flag("new_axis");
  if (sequence.form == Composite::kList) {
    Terms items;
    for (const TensorId id : sequence.parts) {
      items.emplace_back(node.graph(), id);
    }
    if (items.empty()) return node.Invalid("the sequence is empty");
    const int axis = static_cast<int>(
        std::clamp<int64_t>(node.Int("axis"), INT32_MIN, INT32_MAX));
    return is_new ? Stack(items, axis) : Concat(items, axis);
  }
  if (!sequence.rank) {
    return node.Unsupported("a sequence whose items' rank is unknown");
  }
  const int axis = node.Axis("axis", 0, *sequence.rank + (is_new ? 1 : 0));
  if (!node.graph().status().ok()) return node.Bytes(0);
  return FlatSequence(node.graph(), sequence).Joined(axis, is_new);
}

TensorId Optional(NodeReader& node) {
  GraphWriter& graph = node.graph();
  node.Ignore("type");
  TensorId value = kNoTensor;
  if (node.Has(0)) {
    value = node.CompositeIn(0) != nullptr ? node.Bytes(0) : node.In(0);
  } else {
    const auto [like, is_sequence] = node.TypeAttribute("type");
    Shape shape = like.shape;
    std::ranges::replace(shape.dims(), kDynamic, 0);
    value = is_sequence ? KeepList(node, like.type, {})
                        : graph.Filled(like.type, Shape(shape.dims()), 0);
  }
  return Keep(node,
              {Composite::kOptional,
               {graph.Scalar(DataType::kBool, node.Has(0) ? 1 : 0), value}});
}

// A value that is no optional counts as a full one.
TensorIds OptionalParts(NodeReader& node) {
  const Composite* value = node.CompositeIn(0);
  if (value != nullptr && value->form == Composite::kOptional) {
    return value->parts;
  }
  return {node.graph().Scalar(DataType::kBool, 1),
          value != nullptr ? node.Bytes(0) : node.In(0)};
}

TensorId OptionalHasElement(NodeReader& node) {
  return node.Has(0) ? OptionalParts(node)[0]
                     : node.graph().Scalar(DataType::kBool, 0);
}

TensorId OptionalGetElement(NodeReader& node) {
  const TensorIds parts = OptionalParts(node);
  node.graph().Require(parts[0], "the optional is empty");
  return parts[1];
}

constexpr Converter kConverters[] = {
    {"ConcatFromSequence", One<ConcatFromSequence>},
    {"Optional", One<Optional>},
    {"OptionalGetElement", One<OptionalGetElement>},
    {"OptionalHasElement", One<OptionalHasElement>},
    {"SequenceAt", One<SequenceAt>},
    {"SequenceConstruct", One<SequenceConstruct>},
    {"SequenceEmpty", One<SequenceEmpty>},
    {"SequenceErase", One<SequenceErase>},
    {"SequenceInsert", One<SequenceInsert>},
    {"SequenceLength", One<SequenceLength>},
    {"SplitToSequence", One<SplitToSequence>},
};

}  // namespace

Converters SequenceConverters() { return kConverters; }

}  // namespace nnrt::onnx
