// Operators that read shapes or move elements.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "frameworks/import/onnx/converter.h"
#include "graph/limits.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/compare.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/series.h"
#include "ops/shape/axes.h"
#include "ops/shape/concat.h"
#include "ops/shape/generate.h"
#include "ops/shape/index.h"
#include "ops/shape/pad.h"
#include "ops/shape/reshape.h"
#include "ops/shape/slice.h"
#include "ops/shape/split.h"

namespace nnrt::onnx {

namespace {

constexpr int64_t kToTheEnd = std::numeric_limits<int64_t>::max();

TensorId ShapeOf(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId whole = Term(graph, node.In(0)).ExtentList();
  const int64_t start = node.Int("start", 0);
  const int64_t end = node.Int("end", kToTheEnd);
  if (start == 0 && end == kToTheEnd) return whole;
  return graph.Add<StridedSliceBuilder>(
      {whole, graph.Ints({start}), graph.Ints({end}), graph.Ints({1})});
}

TensorId Size(NodeReader& node) {
  return Term(node.graph(), node.In(0)).ElementCount();
}

TensorId Reshape(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const std::optional<Dims> target = graph.KnownInts(node.In(1));
  const bool has_zero =
      !target || std::count(target->begin(), target->end(), 0) > 0;
  return graph.Add<ReshapeBuilder>(
      {node.In(0), node.In(1)},
      {.allow_zero = node.Flag("allowzero") && has_zero});
}

TensorId Flatten(NodeReader& node) {
  return node.graph().Add<FlattenBuilder>({node.In(0)}, {node.Int("axis", 1)});
}

TensorId Squeeze(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId list = node.ListInput("axes", 1, 13);
  const std::optional<Dims> axes =
      list == kNoTensor ? Dims() : graph.KnownInts(list);
  if (!axes) return graph.Add<SqueezeAxesBuilder>({node.In(0), list});
  SqueezeAttrs attrs = {{axes->begin(), axes->end()}};
  const Shape shape = node.graph().shape(node.In(0));
  attrs.strict =
      std::any_of(attrs.axes.begin(), attrs.axes.end(), [&](int64_t listed) {
        const absl::StatusOr<int> axis =
            NormalizeAxis("axes", listed, shape.rank());
        return !axis.ok() || shape[*axis] != 1;
      });
  return node.graph().Add<SqueezeBuilder>({node.In(0)}, attrs);
}

TensorId Unsqueeze(NodeReader& node) {
  GraphWriter& graph = node.graph();
  TensorId x = node.In(0);
  const TensorId list = node.ListInput("axes", 1, 13);
  if (list == kNoTensor) return node.Invalid("'axes' is missing");
  std::optional<Dims> axes = graph.KnownInts(list);
  if (!axes || (axes->size() > 1 && !graph.shape(x).has_rank())) {
    return graph.Add<UnsqueezeAxesBuilder>({x, list});
  }
  if (axes->size() > kMaxRank) {
    return node.Invalid("'axes' has more than ", kMaxRank, " entries");
  }
  if (axes->size() > 1) {
    const int rank = node.Rank(0) + static_cast<int>(axes->size());
    for (int64_t& axis : *axes) axis += axis < 0 && axis >= -rank ? rank : 0;
    std::sort(axes->begin(), axes->end());
    if (std::adjacent_find(axes->begin(), axes->end()) != axes->end()) {
      return node.Invalid("'axes' names an axis twice");
    }
  }
  for (const int64_t axis : *axes) x = graph.Add<UnsqueezeBuilder>({x}, {axis});
  return x;
}

TensorId Transpose(NodeReader& node) {
  const std::vector<int64_t> listed = node.Ints("perm");
  Dims perm(listed.begin(), listed.end());
  if (perm.empty()) {
    perm.resize(node.Rank(0));
    std::iota(perm.rbegin(), perm.rend(), 0);
  }
  return node.graph().Transpose(node.In(0), perm);
}

TensorId Concat(NodeReader& node) {
  const int64_t axis = node.Int("axis");
  return node.input_count() == 1
             ? node.In(0)
             : node.graph().Add<ConcatBuilder>(node.AllInputs(), {axis});
}

// For sizes that are known only at run time.
TensorIds SplitIntoSlices(NodeReader& node, int64_t axis) {
  GraphWriter& graph = node.graph();
  const TensorId sizes = graph.Reshape(graph.Cast(node.In(1), DataType::kInt64),
                                       {node.output_count(), 1});
  const TensorId extent = Term(graph, node.In(0)).Extent(axis);
  const TensorId all = graph.Ints({0, 1});
  graph.Require(
      graph.Add<LogicalAndBuilder>(
          {graph.Add<EqualBuilder>(
               {graph.Add<ReduceSumBuilder>({sizes, all}), extent}),
           graph.Add<GreaterEqualBuilder>(
               {graph.Add<ReduceMinBuilder>({sizes, all}), graph.Int64(0)})}),
      "Split's sizes must add up to the axis, and none be negative");
  const TensorId starts =
      graph.Add<CumulateBuilder>({sizes, graph.Ints({0})}, {.exclusive = true});
  TensorIds pieces;
  for (int i = 0; i < node.output_count(); ++i) {
    pieces.push_back(graph.Add<SliceBuilder>(
        {node.In(0), Term(graph, starts).Entry(i), Term(graph, sizes).Entry(i)},
        {.axes = {axis}}));
  }
  return pieces;
}

constexpr size_t kMostPiecesPerStage = 64;

// Placing one piece reads all the sizes, so a long list is cut in stages.
TensorIds SplitInStages(GraphWriter& graph, TensorId x, int64_t axis,
                        absl::Span<const int64_t> sizes) {
  const size_t group = CeilDiv(sizes.size(), kMostPiecesPerStage);
  SplitAttrs attrs = {.axis = axis};
  for (size_t first = 0; first < sizes.size(); first += group) {
    const auto members = sizes.subspan(first, group);
    attrs.sizes.push_back(
        std::accumulate(members.begin(), members.end(), int64_t{0}));
  }
  TensorIds parts = graph.Add(SplitBuilder::Make(attrs), {x},
                              std::vector<DataType>(attrs.sizes.size()));
  if (group == 1) return parts;
  TensorIds pieces;
  for (size_t i = 0; i < parts.size(); ++i) {
    const TensorIds more =
        SplitInStages(graph, parts[i], axis, sizes.subspan(i * group, group));
    pieces.insert(pieces.end(), more.begin(), more.end());
  }
  return pieces;
}

TensorIds Split(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const int count = node.output_count();
  SplitAttrs attrs = {.axis = node.Int("axis", 0),
                      .output_count = node.Int("num_outputs", count)};
  if (node.opset() < 13) {
    attrs.sizes = node.Ints("split");
  } else if (node.Has(1)) {
    const std::optional<Dims> sizes = graph.KnownInts(node.In(1));
    if (!sizes) return SplitIntoSlices(node, attrs.axis);
    attrs.sizes.assign(sizes->begin(), sizes->end());
  }
  for (const int64_t size : attrs.sizes) {
    const absl::Status status = CheckInRange("split", size, 0, kMaxElements);
    if (!status.ok()) return {graph.Fail(status)};
  }
  if (attrs.sizes.size() > kMostPiecesPerStage &&
      std::ssize(attrs.sizes) == count && attrs.output_count == count) {
    return SplitInStages(graph, node.In(0), attrs.axis, attrs.sizes);
  }
  return graph.Add(SplitBuilder::Make(attrs), {node.In(0)},
                   std::vector<DataType>(count));
}

// The standard operator for a forward slice with constant bounds.
TensorId AsStridedSlice(GraphWriter& graph, const TensorIds& inputs) {
  const Shape shape = graph.shape(inputs[0]);
  const int64_t count = graph.shape(inputs[1]).NumElements();
  if (shape.rank() == 0 || count < 0 || count > shape.rank()) return kNoTensor;
  Dims lists[] = {{}, {}, Dims(count), Dims(count, 1)};
  std::iota(lists[2].begin(), lists[2].end(), 0);
  for (int i = 0; i < 4; ++i) {
    if (inputs[i + 1] != kNoTensor) {
      lists[i] = graph.KnownInts(inputs[i + 1]).value_or(Dims());
    }
    if (std::ssize(lists[i]) != count) return kNoTensor;
  }
  const auto& [starts, ends, axes, steps] = lists;
  Dims begin(shape.rank(), 0);
  Dims end(shape.rank(), kToTheEnd);
  Dims strides(shape.rank(), 1);
  uint32_t seen = 0;
  for (int i = 0; i < count; ++i) {
    const absl::StatusOr<int> axis =
        NormalizeAxis("axes", axes[i], shape.rank());
    if (!axis.ok() || HasAxis(seen, *axis) || steps[i] <= 0) return kNoTensor;
    seen |= 1U << *axis;
    begin[*axis] = starts[i];
    end[*axis] = ends[i];
    strides[*axis] = steps[i];
  }
  return graph.Add<StridedSliceBuilder>(
      {inputs[0], graph.Ints(begin), graph.Ints(end), graph.Ints(strides)});
}

TensorId Slice(NodeReader& node) {
  const TensorIds inputs = {node.In(0), node.ListInput("starts", 1, 10),
                            node.ListInput("ends", 2, 10),
                            node.ListInput("axes", 3, 10), node.Optional(4)};
  if (inputs[1] == kNoTensor || inputs[2] == kNoTensor) {
    return node.Invalid("'starts' or 'ends' is missing");
  }
  const TensorId standard = AsStridedSlice(node.graph(), inputs);
  return standard != kNoTensor ? standard
                               : node.graph().Add<SliceAxesBuilder>(inputs);
}

TensorId ConstantOfShape(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId value = node.HasAttribute("value")
                             ? node.TensorAttribute("value")
                             : graph.Scalar(DataType::kFloat32, 0);
  return graph.Add<FillBuilder>({graph.Reshape(value, {}), node.In(0)});
}

// The standard operator, for the common paddings that it can do.
TensorId AsStandardPad(GraphWriter& graph, const TensorIds& inputs,
                       Outside mode) {
  const Shape shape = graph.shape(inputs[0]);
  const std::optional<Dims> pads = graph.KnownInts(inputs[1]);
  const std::optional<double> value =
      inputs[2] == kNoTensor ? 0 : graph.KnownScalar(inputs[2]);
  const std::optional<Dims> axes =
      inputs[3] == kNoTensor ? std::nullopt : graph.KnownInts(inputs[3]);
  if (mode > Outside::kReflect || shape.rank() == 0 || !pads || !value ||
      *value != static_cast<float>(*value) ||
      (inputs[3] != kNoTensor && !axes)) {
    return kNoTensor;
  }
  // A double may have rounded so large an integer.
  if (!IsFloat(graph.type(inputs[0])) && std::abs(*value) >= 0x1p53) {
    return kNoTensor;
  }
  const absl::StatusOr<MarginList> margins =
      ReadMargins(*pads, axes, shape.rank());
  if (!margins.ok()) return graph.Fail(margins.status());
  Dims pairs;
  bool periodic = false;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const bool bounded = mode == Outside::kReflect && shape[axis] != kDynamic;
    for (const int64_t pad :
         {(*margins)[axis].before, (*margins)[axis].after}) {
      if (pad < 0 || (bounded && pad >= shape[axis])) return kNoTensor;
      periodic |= mode == Outside::kReflect && !bounded && pad > 0;
      pairs.push_back(pad);
    }
  }
  return graph.Add<PadBuilder>(
      {inputs[0], graph.Reshape(graph.Ints(pairs), {shape.rank(), 2})},
      {static_cast<float>(*value),
       mode == Outside::kConstant ? Border::kConstant : Border::kReflect,
       periodic});
}

TensorId Pad(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const auto mode =
      node.Choice<Outside>("mode", {"constant", "reflect", "edge", "wrap"});
  TensorIds inputs = {node.In(0), node.ListInput("pads", 1, 11),
                      node.Optional(2), node.Optional(3)};
  if (inputs[1] == kNoTensor) return node.Invalid("'pads' is missing");
  if (node.opset() < 11) {
    inputs[2] = Term(graph, inputs[0]).Like(node.Float("value", 0));
  }
  const TensorId standard = AsStandardPad(graph, inputs, mode);
  return standard != kNoTensor ? standard
                               : graph.Add<PadAxesBuilder>(inputs, {mode});
}

TensorId CenterCropPad(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId axes =
      node.HasAttribute("axes") ? graph.Ints(node.Ints("axes")) : kNoTensor;
  TensorId extents = Term(graph, node.In(0)).ExtentList();
  if (axes != kNoTensor) {
    extents = graph.Add<GatherBuilder>({extents, axes, graph.Ints({0})});
  }
  const TensorId growth = graph.Add<SubBuilder>(
      {graph.Cast(node.In(1), DataType::kInt64), extents});
  const TensorId before = graph.Add<DivBuilder>({growth, graph.Int64(2)});
  const TensorId pads = graph.Add<ConcatBuilder>(
      {before, graph.Add<SubBuilder>({growth, before})});
  return graph.Add<PadAxesBuilder>({node.In(0), pads, kNoTensor, axes});
}

constexpr Converter kConverters[] = {
    {"CenterCropPad", One<CenterCropPad>},
    {"Concat", One<Concat>},
    {"ConstantOfShape", One<ConstantOfShape>},
    {"Expand", Same<ExpandBuilder>},
    {"Flatten", One<Flatten>},
    {"Pad", One<Pad>},
    {"Reshape", One<Reshape>},
    {"Shape", One<ShapeOf>},
    {"Size", One<Size>},
    {"Slice", One<Slice>},
    {"Split", Split},
    {"Squeeze", One<Squeeze>},
    {"Tile", Same<TileBuilder>},
    {"Transpose", One<Transpose>},
    {"Unsqueeze", One<Unsqueeze>},
};

}  // namespace

Converters ShapeConverters() { return kConverters; }

}  // namespace nnrt::onnx
