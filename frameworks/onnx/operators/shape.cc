// Operators that read shapes or move elements.
#include <algorithm>
#include <limits>
#include <numeric>

#include "frameworks/onnx/converter.h"
#include "graph/limits.h"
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
  const TensorId whole =
      graph.Add<ShapeBuilder>({node.In(0)}, {}, DataType::kInt64);
  const int64_t start = node.Int("start", 0);
  const int64_t end = node.Int("end", kToTheEnd);
  if (start == 0 && end == kToTheEnd) return whole;
  return graph.Add<StridedSliceBuilder>(
      {whole, graph.Ints({start}), graph.Ints({end}), graph.Ints({1})});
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

std::vector<int64_t> ConstantAxes(NodeReader& node) {
  if (node.opset() < 13) return node.Ints("axes");
  const Dims axes = node.Has(1) ? node.ConstantInts(1) : Dims();
  return {axes.begin(), axes.end()};
}

TensorId Squeeze(NodeReader& node) {
  SqueezeAttrs attrs = {ConstantAxes(node)};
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
  std::vector<int64_t> axes = ConstantAxes(node);
  if (axes.size() > kMaxRank)
    return node.Invalid("'axes' has more than ", kMaxRank, " entries");
  if (axes.size() > 1) {
    const int rank = node.Rank(0) + static_cast<int>(axes.size());
    for (int64_t& axis : axes) axis += axis < 0 && axis >= -rank ? rank : 0;
    std::sort(axes.begin(), axes.end());
    if (std::adjacent_find(axes.begin(), axes.end()) != axes.end())
      return node.Invalid("'axes' names an axis twice");
  }
  TensorId x = node.In(0);
  for (const int64_t axis : axes)
    x = node.graph().Add<UnsqueezeBuilder>({x}, {axis});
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

TensorIds Split(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const int count = node.output_count();
  SplitAttrs attrs = {.axis = node.Int("axis", 0),
                      .output_count = node.Int("num_outputs", count)};
  if (node.opset() < 13) {
    attrs.sizes = node.Ints("split");
  } else if (node.Has(1)) {
    const Dims sizes = node.ConstantInts(1);
    attrs.sizes.assign(sizes.begin(), sizes.end());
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
    if (inputs[i + 1] != kNoTensor)
      lists[i] = graph.KnownInts(inputs[i + 1]).value_or(Dims());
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
  if (inputs[1] == kNoTensor || inputs[2] == kNoTensor)
    return node.Invalid("'starts' or 'ends' is missing");
  const TensorId standard = AsStridedSlice(node.graph(), inputs);
  return standard != kNoTensor ? standard
                               : node.graph().Add<SliceAxesBuilder>(inputs);
}

TensorId Gather(NodeReader& node) {
  GraphWriter& graph = node.graph();
  return graph.Add<GatherBuilder>(
      {node.In(0), node.In(1), graph.Ints({node.Int("axis", 0)})});
}

TensorId ConstantOfShape(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId value = node.HasAttribute("value")
                             ? node.TensorAttribute("value")
                             : graph.Scalar(DataType::kFloat32, 0);
  return graph.Add<FillBuilder>({graph.Reshape(value, {}), node.In(0)});
}

TensorId Pad(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const std::string mode = node.String("mode", "constant");
  if (mode != "constant" && mode != "reflect")
    return node.Unsupported("mode ", Quoted(mode));
  const TensorId pads = node.ListInput("pads", 1, 11);
  if (pads == kNoTensor) return node.Invalid("'pads' is missing");
  const std::optional<double> value =
      node.Has(2) ? graph.KnownScalar(node.In(2)) : node.Float("value", 0);
  if (!value || (*value != static_cast<float>(*value) && !std::isnan(*value))) {
    return node.Unsupported("a padding value that is not a constant float32");
  }
  // ONNX lists all the befores, then all the afters.
  const TensorId pairs =
      graph.Transpose(graph.Reshape(pads, {2, kDynamic}), {1, 0});
  return graph.Add<PadBuilder>(
      {node.In(0), pairs},
      {static_cast<float>(*value),
       mode == "constant" ? Border::kConstant : Border::kReflect});
}

constexpr Converter kConverters[] = {
    {"Concat", One<Concat>},
    {"ConstantOfShape", One<ConstantOfShape>},
    {"Expand", Same<ExpandBuilder>},
    {"Flatten", One<Flatten>},
    {"Gather", One<Gather>},
    {"NonZero", Same<NonZeroBuilder>},
    {"Pad", One<Pad>},
    {"Reshape", One<Reshape>},
    {"Shape", One<ShapeOf>},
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
