#include "frameworks/import/onnx/narrow.h"

#include <optional>

#include "frameworks/writer/narrow_weights.h"
#include "graph/limits.h"
#include "ops/elementwise/quantize.h"
#include "ops/elementwise/unary.h"

namespace nnrt::onnx {

namespace {

constexpr DataType kReal = DataType::kFloat32;
// Between a signed 4-bit number and the code that the format kUint4 has for it.
constexpr int kSignBit = 8;

bool HasNibbles(const Packed* packed) {
  return packed != nullptr && packed->type != Packed::kBfloat16;
}

// The first of a byte's two has the low bits.
int Nibble(const std::byte* bytes, int64_t index) {
  return static_cast<int>(bytes[index / 2]) >> (index % 2 * 4) & 15;
}

// A constant whose bytes are byte_at(row, column), with a shape of that size.
template <typename ByteAt>
TensorId MakeBytes(GraphWriter& graph, const TensorView& like, int64_t columns,
                   const ByteAt& byte_at) {
  OutputBuffer buffer;
  if (const absl::Status status = buffer.Claim(like); !status.ok()) {
    return graph.Fail(status);
  }
  auto* to = buffer.view().As<uint8_t>();
  for (int64_t row = 0, size = like.size(); row * columns < size; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      *to++ = static_cast<uint8_t>(byte_at(row, column));
    }
  }
  return graph.AddTensor(
      {.type = like.type, .shape = like.shape, .data = buffer.Release()});
}

// A matrix of 4-bit numbers as codes, with neighbours along `axis` in one byte.
// The axes stay in their order.
TensorId PairAlong(GraphWriter& graph, TensorId bytes, const Packed& packed,
                   int axis) {
  const std::byte* from = graph.tensor(bytes).data.data();
  const int64_t width = packed.shape[1];
  const int flip = packed.type == Packed::kInt4 ? kSignBit * 0x11 : 0;
  Shape shape = packed.shape;
  shape[axis] /= 2;
  return MakeBytes(graph, {DataType::kUint8, shape}, shape[1],
                   [&](int64_t row, int64_t column) {
                     const int64_t first = axis == 0 ? 2 * row * width + column
                                                     : row * width + 2 * column;
                     const int64_t second = first + (axis == 0 ? width : 1);
                     return (Nibble(from, first) | Nibble(from, second) << 4) ^
                            flip;
                   });
}

// Those of MatMulNBits: of the data's type, or packed as the weights are, with
// each row filling whole bytes.
TensorId ZeroPointsOfRows(NodeReader& node, int input, int64_t bits,
                          const Shape& each) {
  if (!node.Has(input)) return kNoTensor;
  GraphWriter& graph = node.graph();
  const Term given = node.Operand(input).Cast(kReal);
  if (bits == 8 || IsFloat(node.Operand(input).type())) {
    return graph.Reshape(given, each);
  }
  const Term pairs(graph, graph.Reshape(given, {each[0], CeilDiv(each[1], 2)}));
  const Term high = (pairs / 16.0).Apply<FloorBuilder>();
  return Stack({pairs - high * 16.0, high}, 2).Merge(1, 3).Slice(1, 0, each[1]);
}

TensorId MatMulNBits(NodeReader& node) {
  enum : uint8_t { kX, kCodes, kScales, kZeroPoints, kBias = 5 };
  GraphWriter& graph = node.graph();
  node.Ignore("accuracy_level");  // It only permits less precision.
  const int64_t bits = node.Int("bits", 4);
  if (bits != 4 && bits != 8) return node.Unsupported("'bits' of ", bits);
  const int64_t depth = ReadCount(node, "K");
  const int64_t block = ReadCount(node, "block_size");
  const Shape each = {ReadCount(node, "N"), CeilDiv(depth, block)};
  const int64_t padded = each[1] * block;
  const Term input = node.Operand(kX);
  Term x = input.Cast(kReal);
  if (padded != depth) {
    x = x.Pad(node.Rank(kX) - 1, x.Int(0), x.Int(padded - depth));
  }
  Term y = x.Apply<BlockMatMulBuilder>(
      {graph.Reshape(node.In(kCodes), {each[0], padded * bits / 8}),
       graph.Reshape(graph.Cast(node.In(kScales), kReal), each),
       ZeroPointsOfRows(node, kZeroPoints, bits, each)},
      {bits == 4 ? WeightFormat::kUint4 : WeightFormat::kUint8, block});
  if (node.Has(kBias)) {
    y = y + Term(graph, graph.Reshape(node.In(kBias), {each[0]})).Cast(kReal);
  }
  return y.Cast(input.type());
}

constexpr Converter kConverters[] = {
    {"com.microsoft.MatMulNBits", One<MatMulNBits>},
};

}  // namespace

Converters NarrowConverters() { return kConverters; }

TensorId InWithBfloat16(NodeReader& node, int input) {
  const Packed* packed = node.PackedIn(input);
  if (packed == nullptr || HasNibbles(packed)) return node.In(input);
  GraphWriter& graph = node.graph();
  const Shape& shape = packed->shape;
  const bool is_matrix = shape.rank() == 2 && shape.NumElements() > 0;
  const Shape matrix = is_matrix ? shape : Shape{1, shape.NumElements()};
  return graph.Reshape(
      AddNarrowWeights(graph, matrix[0],
                       {graph.Reshape(node.Bytes(input), matrix)},
                       {WeightFormat::kBfloat16}),
      shape);
}

TensorId InWithNibbles(NodeReader& node, int input) {
  const Packed* packed = node.PackedIn(input);
  if (!HasNibbles(packed)) return node.In(input);
  GraphWriter& graph = node.graph();
  const std::byte* from = graph.tensor(node.Bytes(input)).data.data();
  const int sign = packed->type == Packed::kInt4 ? kSignBit : 0;
  return MakeBytes(
      graph, {sign != 0 ? DataType::kInt8 : DataType::kUint8, packed->shape}, 1,
      [&](int64_t i, int64_t /*column*/) {
        return (Nibble(from, i) ^ sign) - sign;
      });
}

TensorId DequantizeBlocks(NodeReader& node, int64_t axis, int64_t block) {
  GraphWriter& graph = node.graph();
  const Packed* packed = node.PackedIn(0);
  const TensorId bytes = node.Bytes(0);
  const Shape shape = packed != nullptr ? packed->shape : graph.shape(bytes);
  const absl::StatusOr<int> along = NormalizeAxis("axis", axis, 2);
  if (!along.ok() || block == 0 || block > kMaxElements || shape.rank() != 2 ||
      !IsWorthKeepingNarrow(
          {.shape = shape, .data = graph.tensor(bytes).data}) ||
      !kEightBits.Has(graph.type(bytes)) ||
      (packed != nullptr && (block % 2 != 0 || shape[*along] % 2 != 0))) {
    return kNoTensor;
  }
  const bool is_signed = packed != nullptr
                             ? packed->type == Packed::kInt4
                             : graph.type(bytes) == DataType::kInt8;
  const DataType type = is_signed ? DataType::kInt8 : DataType::kUint8;
  Shape blocks = shape;
  blocks[*along] = CeilDiv(shape[*along], block);
  const Term scales = node.Operand(1);
  const Term zeros(
      graph, node.Has(2) ? InWithNibbles(node, 2) : graph.Scalar(type, 0));
  if (scales.shape() != blocks || zeros.type() != type ||
      (node.Has(2) && zeros.shape() != blocks) || !graph.IsConstant(scales) ||
      !graph.IsConstant(zeros)) {
    return kNoTensor;
  }
  const Dims order = {1 - *along, *along};
  const auto by_row = [&](const Term& values) {
    return values.rank() == 2 ? values.Transpose(order) : values;
  };
  const double bias = is_signed && packed != nullptr ? kSignBit : 0;
  // The formats' own zero points are those of signed numbers.
  const TensorId zero_points = is_signed && !node.Has(2)
                                   ? kNoTensor
                                   : TensorId{by_row(zeros.Cast(kReal) + bias)};
  const WeightFormat format = packed != nullptr ? WeightFormat::kUint4
                              : is_signed       ? WeightFormat::kInt8
                                                : WeightFormat::kUint8;
  return graph.Transpose(
      AddNarrowWeights(
          graph, shape[1 - *along],
          {packed != nullptr ? PairAlong(graph, bytes, *packed, *along) : bytes,
           by_row(scales.Cast(kReal)), zero_points},
          {format, block, *along == 0}),
      order);
}

}  // namespace nnrt::onnx
