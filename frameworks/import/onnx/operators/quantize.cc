// Quantisation. Each QLinear operator becomes its float operator between
// DequantizeLinear and QuantizeLinear, as in a QDQ model, and FoldQuantization
// then makes one quantised operator of the group.
#include "ops/elementwise/quantize.h"

#include <utility>

#include "frameworks/import/onnx/converter.h"
#include "frameworks/import/onnx/narrow.h"
#include "graph/limits.h"
#include "ops/elementwise/binary.h"
#include "ops/nn/norm.h"
#include "ops/shape/index.h"

namespace nnrt::onnx {

namespace {

constexpr DataType kReal = DataType::kFloat32;

// How scales and zero points lie over their tensor.
struct Spread {
  int64_t axis = 1;
  int64_t block_size = 0;
};

// `values` in a shape that broadcasts to x.
TensorId SpreadOver(NodeReader& node, TensorId x, TensorId values,
                    Spread spread) {
  GraphWriter& graph = node.graph();
  const Shape shape = graph.shape(x);
  const Shape given = graph.shape(values);
  if (given.has_rank() && given.IsStatic() && given.NumElements() == 1) {
    return graph.Reshape(values, {});
  }
  if (given.rank() > 1 && spread.block_size == 0) return values;
  const absl::StatusOr<int> axis =
      NormalizeAxis("axis", spread.axis, node.RankOf(x));
  if (!axis.ok()) {
    // One value needs no axis, and a run may yet show that there is one.
    return given.NumElements() == kDynamic ? graph.Reshape(values, {})
                                           : graph.Fail(axis.status());
  }
  if (spread.block_size == 0) {
    Shape column(Dims(shape.rank() - *axis, 1));
    column[0] = kDynamic;
    return graph.Reshape(values, column);
  }
  const Term extent = Term(graph, x).Extent(*axis);
  const Term block = extent.Int(std::min(spread.block_size, kMaxElements));
  const Term blocks(graph, values);
  Shape expected = shape;
  expected[*axis] = kDynamic;
  const std::string fault =
      absl::StrCat("expected a scale and a zero point for each block of ",
                   shape.ToString(), ", found ", given.ToString());
  if (!Merge(given, expected)) return node.Invalid(fault);
  RequireEqual(blocks.Extent(*axis), (extent + block - 1.0) / block, fault);
  return blocks.Take(*axis, extent.Iota() / block);
}

TensorId ZeroPoint(NodeReader& node, int input, DataType type) {
  return node.Has(input) ? node.In(input) : node.graph().Scalar(type, 0);
}

// The scale is input `scale`, and the zero point the next, if there is one.
TensorId Quantize(NodeReader& node, TensorId x, int scale, DataType type,
                  Spread spread = {}) {
  GraphWriter& graph = node.graph();
  return graph.Add<QuantizeLinearBuilder>(
      {graph.Cast(x, kReal),
       SpreadOver(node, x, graph.Cast(node.In(scale), kReal), spread),
       SpreadOver(node, x, ZeroPoint(node, scale + 1, type), spread)});
}

// Of the three inputs from `first` on.
TensorId Dequantize(NodeReader& node, int first, Spread spread = {}) {
  GraphWriter& graph = node.graph();
  const TensorId x = node.In(first);
  const TensorId zero_point = ZeroPoint(node, first + 2, graph.type(x));
  const TensorIds inputs = {
      x, SpreadOver(node, x, graph.Cast(node.In(first + 1), kReal), spread),
      SpreadOver(node, x, zero_point, spread)};
  if (SizeOf(graph.type(x)) != 1 || graph.shape(x).rank() == 0) {
    return graph.Add<DequantizeLinearBuilder>(inputs);
  }
  return graph.AddUnfolded(DequantizeLinearBuilder::Make(), inputs, x);
}

Spread ReadSpread(NodeReader& node) {
  const Spread spread = {node.Int("axis", 1), node.Int("block_size", 0)};
  if (spread.block_size >= 0) return spread;
  node.Invalid("'block_size' cannot be ", spread.block_size);
  return {};
}

DataType TypeAttribute(NodeReader& node, const char* name, DataType fallback) {
  return node.Int(name, 0) == 0 ? fallback : node.Type(name);
}

TensorId QuantizeLinear(NodeReader& node) {
  GraphWriter& graph = node.graph();
  node.Ignore("saturate");  // It concerns only 8-bit floats.
  if (TypeAttribute(node, "precision", kReal) != kReal) {
    return node.Unsupported("a 'precision' other than float");
  }
  const int64_t code = node.PackedIn(2) != nullptr
                           ? int64_t{node.PackedIn(2)->type}
                           : node.Int("output_dtype", 0);
  // A 4-bit result lies in 8 bits.
  const bool is_half = code == Packed::kInt4 || code == Packed::kUint4;
  const DataType usual = node.Has(2)             ? graph.type(node.In(2))
                         : code == Packed::kInt4 ? DataType::kInt8
                                                 : DataType::kUint8;
  node.Ignore("output_dtype");
  const DataType type =
      is_half ? usual : TypeAttribute(node, "output_dtype", usual);
  const Term y(graph, Quantize(node, node.In(0), 1, type, ReadSpread(node)));
  if (y.type() != type) {
    return node.Invalid("'output_dtype' is not the type of the zero point");
  }
  if (!is_half) return y;
  const double lowest = code == Packed::kInt4 ? -8 : 0;
  return y.With<MaximumBuilder>(y.Like(lowest))
      .With<MinimumBuilder>(y.Like(lowest + 15));
}

TensorId DequantizeLinear(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const Spread spread = ReadSpread(node);
  const TensorId narrow =
      DequantizeBlocks(node, spread.axis, spread.block_size);
  return graph.Cast(
      narrow != kNoTensor ? narrow : Dequantize(node, 0, spread),
      TypeAttribute(node, "output_dtype", graph.type(node.In(1))));
}

TensorIds DynamicQuantizeLinear(NodeReader& node) {
  return node.graph().Add(DynamicQuantizeLinearBuilder::Make(), {node.In(0)},
                          {DataType::kUint8, kReal, DataType::kUint8});
}

// Converts the node as a float operator, and quantises its result to the type
// of input `like` unless a zero point says otherwise.
TensorId Requantized(NodeReader& node, const char* op_type, TensorIds inputs,
                     int scale, int like = 0) {
  const TensorId y = node.ConvertAs(op_type, std::move(inputs))[0];
  return Quantize(node, y, scale, node.graph().type(node.In(like)));
}

// A bias counts in units of the scales of the data and the weights.
TensorId RealBias(NodeReader& node, int input, float factor = 1) {
  GraphWriter& graph = node.graph();
  if (!node.Has(input)) return kNoTensor;
  const TensorId unit = graph.Add<MulBuilder>(
      {graph.Cast(node.In(1), kReal), graph.Cast(node.In(4), kReal)});
  return graph.Add<MulBuilder>(
      {graph.Cast(node.In(input), kReal),
       graph.Add<MulBuilder>({unit, graph.Scalar(kReal, factor)})});
}

// Input 0, which the node may have with its channels last, and its result.
TensorId InChannelsFirst(NodeReader& node) {
  const TensorId x = Dequantize(node, 0);
  return node.Flag("channels_last")
             ? node.graph().Transpose(x, ChannelsFirst(node.Rank(0)))
             : x;
}

TensorId InOwnLayout(NodeReader& node, TensorId y) {
  return node.Flag("channels_last")
             ? node.graph().Transpose(y, ChannelsLast(node.Rank(0)))
             : y;
}

TensorId QLinearConv(NodeReader& node) {
  return InOwnLayout(
      node, Requantized(node, "Conv",
                        {InChannelsFirst(node), Dequantize(node, 3, {0}),
                         RealBias(node, 8)},
                        6));
}

// Lists go by the rows of the left operand and the columns of the right.
constexpr Spread kByRow = {-2};
constexpr Spread kByColumn = {-1};

TensorId QLinearMatMul(NodeReader& node) {
  return Requantized(
      node, "MatMul",
      {Dequantize(node, 0, kByRow), Dequantize(node, 3, kByColumn)}, 6);
}

TensorId QGemm(NodeReader& node) {
  TensorIds inputs = {
      Dequantize(node, 0),
      Dequantize(node, 3, node.Flag("transB") ? kByRow : kByColumn),
      RealBias(node, 6, node.Float("alpha", 1))};
  return node.Has(7) ? Requantized(node, "Gemm", std::move(inputs), 7)
                     : node.ConvertAs("Gemm", std::move(inputs))[0];
}

// The operators that com.microsoft has with "QLinear" before their names.
constexpr char kAdd[] = "Add";
constexpr char kAveragePool[] = "AveragePool";
constexpr char kGlobalAveragePool[] = "GlobalAveragePool";
constexpr char kLeakyRelu[] = "LeakyRelu";
constexpr char kMul[] = "Mul";
constexpr char kSigmoid[] = "Sigmoid";

template <const char* kOperator>
TensorId QLinearBinary(NodeReader& node) {
  return Requantized(node, kOperator,
                     {Dequantize(node, 0), Dequantize(node, 3)}, 6);
}

template <const char* kOperator>
TensorId QLinearUnary(NodeReader& node) {
  return Requantized(node, kOperator, {Dequantize(node, 0)}, 3);
}

template <const char* kOperator>
TensorId QLinearPool(NodeReader& node) {
  return InOwnLayout(node,
                     Requantized(node, kOperator, {InChannelsFirst(node)}, 3));
}

TensorId QLinearSoftmax(NodeReader& node) {
  const Term x(node.graph(), Dequantize(node, 0));
  // Before opset 13, the axes from `axis` on count as one.
  const int axis = node.Axis("axis", -1, node.Rank(0));
  const Term y = node.Int("opset") >= 13 || axis == x.rank() - 1
                     ? x.Apply<SoftmaxBuilder>({axis})
                     : x.Merge(axis, x.rank())
                           .Apply<SoftmaxBuilder>({axis})
                           .Reshape(x.Extents());
  return Quantize(node, y, 3, node.Operand(0).type());
}

TensorId QLinearWhere(NodeReader& node) {
  return Requantized(node, "Where",
                     {node.In(0), Dequantize(node, 1), Dequantize(node, 4)}, 7,
                     1);
}

TensorId QLinearConcat(NodeReader& node) {
  TensorIds parts;
  for (int first = 2; first == 2 || first < node.input_count(); first += 3) {
    parts.push_back(Dequantize(node, first));
  }
  return Requantized(node, "Concat", std::move(parts), 0, 2);
}

// Input `input` less its zero point, which is two inputs further on.
TensorId Centred(NodeReader& node, int input, DataType type, Spread spread) {
  GraphWriter& graph = node.graph();
  const TensorId x = node.In(input);
  if (!kEightBits.Has(graph.type(x))) {
    return node.Invalid("input ", input, " must be INT8 or UINT8, not ",
                        Name(graph.type(x)));
  }
  if (!node.Has(input + 2)) return graph.Cast(x, type);
  return graph.Add<SubBuilder>(
      {graph.Cast(x, type),
       graph.Cast(SpreadOver(node, x, node.In(input + 2), spread), type)});
}

TensorId MatMulInteger(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId a = node.In(0);
  const TensorId b = node.In(1);
  const TensorId a_zero = ZeroPoint(node, 2, graph.type(a));
  const TensorId b_zero = ZeroPoint(node, 3, graph.type(b));
  if (graph.shape(b).rank() == 2 && graph.shape(b_zero).rank() <= 1 &&
      (graph.shape(a_zero) == Shape() || graph.shape(a_zero) == Shape{1})) {
    return graph.Add<MatMulIntegerBuilder>({a, b, a_zero, b_zero});
  }
  return node.ConvertAs("MatMul",
                        {Centred(node, 0, DataType::kInt32, kByRow),
                         Centred(node, 1, DataType::kInt32, kByColumn)})[0];
}

constexpr Converter kConverters[] = {
    {"DequantizeLinear", One<DequantizeLinear>},
    {"DynamicQuantizeLinear", DynamicQuantizeLinear},
    {"MatMulInteger", One<MatMulInteger>},
    {"QLinearConv", One<QLinearConv>},
    {"QLinearMatMul", One<QLinearMatMul>},
    {"QuantizeLinear", One<QuantizeLinear>},
    {"com.microsoft.DequantizeLinear", One<DequantizeLinear>},
    {"com.microsoft.QGemm", One<QGemm>},
    {"com.microsoft.QLinearAdd", One<QLinearBinary<kAdd>>},
    {"com.microsoft.QLinearAveragePool", One<QLinearPool<kAveragePool>>},
    {"com.microsoft.QLinearConcat", One<QLinearConcat>},
    {"com.microsoft.QLinearConv", One<QLinearConv>},
    {"com.microsoft.QLinearGlobalAveragePool",
     One<QLinearPool<kGlobalAveragePool>>},
    {"com.microsoft.QLinearLeakyRelu", One<QLinearUnary<kLeakyRelu>>},
    {"com.microsoft.QLinearMul", One<QLinearBinary<kMul>>},
    {"com.microsoft.QLinearSigmoid", One<QLinearUnary<kSigmoid>>},
    {"com.microsoft.QLinearSoftmax", One<QLinearSoftmax>},
    {"com.microsoft.QLinearWhere", One<QLinearWhere>},
    {"com.microsoft.QuantizeLinear", One<QuantizeLinear>},
};

}  // namespace

Converters QuantizeConverters() { return kConverters; }

}  // namespace nnrt::onnx
