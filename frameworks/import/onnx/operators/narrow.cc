#include "frameworks/import/onnx/narrow.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "frameworks/writer/narrow_weights.h"
#include "graph/limits.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/quantize.h"
#include "ops/nn/matmul.h"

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

// Replaces each byte on the last axis by `count` values of `type`.
template <typename ValueAt>
Term LookUp(const Term& bytes, DataType type, int count,
            const ValueAt& value_at) {
  std::vector<float> table;
  for (int byte = 0; byte < 256; ++byte) {
    for (int i = 0; i < count; ++i) {
      table.push_back(static_cast<float>(value_at(byte, i)));
    }
  }
  GraphWriter& graph = bytes.graph();
  if (bytes.type() != DataType::kUint8) {
    graph.Fail(InvalidError("expected packed codes of UINT8, found ",
                            Name(bytes.type())));
  }
  return Term(graph, graph.Constant(type, {256, count}, kReal, table.data()))
      .Take(0, bytes.Cast(DataType::kInt32))
      .Merge(bytes.rank() - 1, bytes.rank() + 1);
}

Term Unpacked(const Term& bytes, int bits) {
  return LookUp(bytes, kReal, 8 / bits, [&](int byte, int i) {
    return byte >> (i * bits) & ((1 << bits) - 1);
  });
}

// Each scale, and each zero point of kQ41, is for `chunks` blocks.
void WriteBlocks(BlockFormat format, int64_t chunks, const Buffer& codes,
                 const Buffer& scales, const Buffer& zeros, std::byte* to) {
  const BlockTraits traits = TraitsOf(format);
  const auto* from = reinterpret_cast<const uint8_t*>(codes.data());
  BlockFields fields;
  for (size_t i = 0; i < scales.size() / sizeof(float); ++i) {
    const auto at = [i](const Buffer& floats) {
      return reinterpret_cast<const float*>(floats.data())[i];
    };
    fields.scale = Half::FromFloat(at(scales));
    if (traits.has_offsets) {
      fields.offset = Half::FromFloat(-at(zeros) * fields.scale.ToFloat());
    }
    for (int64_t chunk = 0; chunk < chunks;
         ++chunk, from += kChunk * traits.bits / 8, to += traits.bytes) {
      if (traits.bits == 8) std::copy_n(from, kChunk, fields.codes);
      for (int64_t n = 0; traits.bits == 4 && n < kChunk / 2; ++n) {
        fields.codes[2 * n] = from[n] & 15;
        fields.codes[2 * n + 1] = from[n] >> 4;
      }
      WriteBlock(format, fields, to);
    }
  }
}

// A matrix [N, K] as com.microsoft's operators have it: each row's codes, and
// its zero points unless those are floats, are packed into whole bytes.
struct RowsOfBlocks {
  RowsOfBlocks(NodeReader& node, int64_t bits_given, int64_t rows,
               int64_t depth, int64_t block_given)
      : bits(static_cast<int>(bits_given)),
        block(block_given),
        each{rows, CeilDiv(depth, block)} {
    if (bits_given != 2 && bits_given != 4 && bits_given != 8) {
      node.Unsupported("'bits' of ", bits_given);
      bits = 8;
    }
  }

  // The scales are input 2, and the zero points input 3.
  Term Scales(NodeReader& node) const {
    return {node.graph(),
            node.graph().Reshape(node.Operand(2).Cast(kReal), each)};
  }
  Term ZeroPoints(NodeReader& node) const {
    GraphWriter& graph = node.graph();
    if (!node.Has(3)) return {graph, graph.Scalar(kReal, 1 << (bits - 1))};
    const Term given = node.Operand(3);
    if (IsFloat(given.type())) {
      return {graph, graph.Reshape(given.Cast(kReal), each)};
    }
    return Unpacked({graph, graph.Reshape(
                                given, {each[0], CeilDiv(each[1], 8 / bits)})},
                    bits)
        .Slice(1, 0, each[1]);
  }

  template <typename B>
  Term Apply(NodeReader& node, const Term& first, Term codes) const {
    if (bits == 2) {
      codes = LookUp(codes, DataType::kUint8, 2, [](int byte, int i) {
        return (byte >> (4 * i) & 3) | (byte >> (4 * i + 2) & 3) << 4;
      });
    }
    return first.Apply<B>(
        {codes, Scales(node),
         node.Has(3) || bits == 2 ? TensorId{ZeroPoints(node)} : kNoTensor},
        {bits == 8 ? WeightFormat::kUint8 : WeightFormat::kUint4, block});
  }

  // In one of GGUF's formats, if that holds the weights. Their scales become
  // float16, which loses far less than the rounding of a product's inputs does.
  template <typename B>
  std::optional<Term> ApplyAsBlocks(NodeReader& node, const Term& first,
                                    const Term& codes) const {
    GraphWriter& graph = node.graph();
    const Tensor scales = graph.tensor(Scales(node));
    const Tensor zeros = graph.tensor(ZeroPoints(node));
    const Tensor given = graph.tensor(codes);
    if (!graph.status().ok() || bits == 2 || (bits == 8 && node.Has(3)) ||
        block % kChunk != 0 || given.type != DataType::kUint8 ||
        given.shape != Shape{each[0], each[1] * block * bits / 8} ||
        !given.is_constant() || !scales.is_constant() || !zeros.is_constant() ||
        each.NumElements() == 0) {
      return std::nullopt;
    }
    const float largest = std::abs(std::ranges::max(
        absl::MakeSpan(scales.View().As<float>(), each.NumElements()), {},
        [](float scale) { return std::abs(scale); }));
    if (!(largest > 0x1p-12F && largest < 0x1p11F)) return std::nullopt;
    const BlockFormat format = bits == 8     ? BlockFormat::kQ80
                               : node.Has(3) ? BlockFormat::kQ41
                                             : BlockFormat::kQ40;
    const int64_t chunks = block / kChunk;
    const Shape shape = {each[0], each[1] * chunks * TraitsOf(format).bytes};
    // A table and the product that it is tied to share theirs.
    std::string key =
        absl::StrCat(TraitsOf(format).name, shape.ToString(), block);
    for (const Buffer* part : {&given.data, &scales.data, &zeros.data}) {
      if (part == &zeros.data && !node.Has(3)) continue;
      absl::StrAppend(&key, " ", reinterpret_cast<uintptr_t>(part->data()));
    }
    Library& library = node.scope().library();
    Buffer& blocks = library.Converted(key);
    if (!blocks.has_value()) {
      const ExternalFiles& files = library.external_files();
      absl::StatusOr<Buffer> made = Buffer::Deferred(
          shape.NumElements(),
          [format, chunks, zeros = zeros.data,
           read_codes = files.Rereader(given.data),
           read_scales = files.Rereader(scales.data)](std::byte* to) {
            NNRT_ASSIGN_OR_RETURN(const Buffer all_codes, read_codes());
            NNRT_ASSIGN_OR_RETURN(const Buffer all_scales, read_scales());
            WriteBlocks(format, chunks, all_codes, all_scales, zeros, to);
            return absl::OkStatus();
          });
      // The passes and the planner may read what is small.
      if (made.ok() && shape.NumElements() < kLeastNarrowWeights) {
        made = made->Load();
      }
      if (!made.ok()) return Term(graph, graph.Fail(made.status()));
      blocks = *std::move(made);
    }
    return first.Apply<B>(
        {graph.AddTensor(
            {.type = DataType::kUint8, .shape = shape, .data = blocks})},
        {.format = WeightFormat::kUint8, .blocks = format});
  }

  int bits;
  int64_t block;
  Shape each;
};

TensorId MatMulNBits(NodeReader& node) {
  enum : uint8_t { kX, kCodes, kGroups = 4, kBias };
  GraphWriter& graph = node.graph();
  // It only permits less precision: from this level, inputs of 8 bits.
  const bool may_round =
      node.Int("accuracy_level", 0) == 4 && node.scope().library().is_decoder();
  if (node.Flag("weight_prepacked")) {
    return node.Unsupported("a GPU's layout of the weights");
  }
  const int64_t depth = ReadCount(node, "K");
  const RowsOfBlocks rows(node, node.Int("bits", 4), ReadCount(node, "N"),
                          depth, ReadCount(node, "block_size"));
  const int64_t padded = rows.each[1] * rows.block;
  const Term codes(
      graph,
      graph.Reshape(node.In(kCodes), {rows.each[0], padded * rows.bits / 8}));
  const Term input = node.Operand(kX);
  Term y = input.Cast(kReal);
  if (node.Has(kGroups)) {
    // Any weight may be in any block, so these are widened.
    const Term groups = node.Operand(kGroups, 1).Slice(0, 0, depth);
    const Term zeros = rows.ZeroPoints(node);
    const Term centred = Unpacked(codes, rows.bits).Slice(1, 0, depth) -
                         (node.Has(3) ? zeros.Take(1, groups) : zeros);
    y = y.Apply<MatMulBuilder>(
        {centred * rows.Scales(node).Take(1, groups)},
        {.transpose_b = true, .numpy_vectors = y.rank() < 2});
  } else {
    if (padded != depth) {
      y = y.Pad(node.Rank(kX) - 1, y.Int(0), y.Int(padded - depth));
    }
    const std::optional<Term> rounded =
        may_round ? rows.ApplyAsBlocks<BlockMatMulBuilder>(node, y, codes)
                  : std::nullopt;
    y = rounded ? *rounded : rows.Apply<BlockMatMulBuilder>(node, y, codes);
  }
  if (node.Has(kBias)) {
    y = y +
        Term(graph, graph.Reshape(node.In(kBias), {rows.each[0]})).Cast(kReal);
  }
  return y.Cast(input.type());
}

// The 16 values of bitsandbytes' FP4, and of NF4, the quantiles of a normal
// distribution from QLoRA (Dettmers and others, 2023).
constexpr float kFourBitFloats[2][16] = {
    {0, 1.0F / 192, 2.0F / 3, 1, 1.0F / 3, 0.5F, 1.0F / 6, 0.25F, 0,
     -1.0F / 192, -2.0F / 3, -1, -1.0F / 3, -0.5F, -1.0F / 6, -0.25F},
    {-1, -0.6961928F, -0.52507305F, -0.39491749F, -0.28444138F, -0.18477343F,
     -0.091050036F, 0, 0.0795803F, 0.1609302F, 0.2461123F, 0.33791524F,
     0.44070983F, 0.562617F, 0.72295684F, 1}};

TensorId MatMulBnb4(NodeReader& node) {
  node.Ignore("training_mode");
  const Term input = node.Operand(0);
  const float* values = kFourBitFloats[node.Flag("quant_type") ? 1 : 0];
  const Term codes = LookUp(node.Operand(1, 1), kReal, 2, [&](int byte, int i) {
    return values[i == 0 ? byte >> 4 : byte & 15];
  });
  const Term scales = node.Operand(2, 1).Cast(kReal);
  const Term whole =
      codes.Pad(0, codes.Int(0),
                scales.Extent(0) * codes.Int(ReadCount(node, "block_size")) -
                    codes.Extent(0));
  const int64_t rows = ReadCount(node, "N");
  const int64_t depth = ReadCount(node, "K");
  const Term weights = (whole.Split(0, scales.Extent(0)) * scales.Unsqueeze(1))
                           .Merge(0, 2)
                           .Slice(0, 0, rows * depth)
                           .Split(0, codes.Int(rows));
  return input.Cast(kReal)
      .Apply<MatMulBuilder>({weights},
                            {.transpose_b = node.Flag("transB", true),
                             .numpy_vectors = input.rank() < 2})
      .Cast(input.type());
}

// A table of 4-bit integers, of any rank and along any axes.
Term GatherNibbles(NodeReader& node, const Packed& packed, const Term& indices,
                   int axis, int64_t block) {
  GraphWriter& graph = node.graph();
  const Shape& shape = packed.shape;
  const int along = node.Axis("quantize_axis", 1, shape.rank());
  const Term scales = node.Operand(2, shape.rank()).Cast(kReal);
  const Term zeros =
      node.Has(3) ? node.Operand(3, shape.rank()).Cast(kReal) : scales.Like(0);
  if (shape.rank() == 2 && axis == 0 && along == 1 && shape[1] % 2 == 0 &&
      block % 2 == 0) {
    return indices.Apply<BlockGatherBuilder>(
        {PairAlong(graph, node.Bytes(0), packed, 1), scales,
         zeros + (packed.type == Packed::kInt4 ? kSignBit : 0.0)},
        {WeightFormat::kUint4, block});
  }
  const Term codes = node.Operand(0).Cast(kReal);
  const Term blocks = codes.Extent(along).Iota() / codes.Int(block);
  return ((codes - (node.Has(3) ? zeros.Take(along, blocks) : zeros)) *
          scales.Take(along, blocks))
      .Take(axis, indices);
}

TensorId GatherBlockQuantized(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const Packed* packed = node.PackedIn(0);
  const Shape shape =
      HasNibbles(packed) ? packed->shape : node.Operand(0).shape();
  const int axis = node.Axis("gather_axis", 0, shape.rank());
  const int64_t block = ReadCount(node, "block_size", 128);
  const int64_t bits = node.Int("bits", 4);
  if (!shape.IsStatic()) return node.Unsupported("a table of unknown shape");
  if (!graph.status().ok()) return node.Bytes(0);
  // An index that is out of range gives zeros.
  const Term given = node.Operand(1).Cast(DataType::kInt64);
  const Term indices = given.With<MaximumBuilder>(given.Int(-shape[axis]))
                           .With<MinimumBuilder>(given.Int(shape[axis] - 1));
  Term y = indices;
  if (HasNibbles(packed)) {
    y = GatherNibbles(node, *packed, indices, axis, block);
  } else if (shape.rank() == 2 && axis == 0 &&
             node.Axis("quantize_axis", 1, 2) == 1) {
    const int64_t depth = shape[1] * 8 / std::max<int64_t>(bits, 1);
    const RowsOfBlocks rows(node, bits, shape[0], depth, block);
    const Term codes = node.Operand(0);
    const std::optional<Term> as_blocks =
        node.scope().library().rounds_inputs()
            ? rows.ApplyAsBlocks<BlockGatherBuilder>(node, indices, codes)
            : std::nullopt;
    y = as_blocks ? *as_blocks
                  : rows.Apply<BlockGatherBuilder>(node, indices, codes);
  } else {
    return node.Unsupported("a table of UINT8 that is no matrix of rows");
  }
  Term inside = IsEqual(given, indices);
  for (int i = axis + 1; i < shape.rank(); ++i) inside = inside.Unsqueeze(-1);
  return Where(inside, y, y.Like(0)).Cast(node.Operand(2).type());
}

constexpr Converter kConverters[] = {
    {"com.microsoft.GatherBlockQuantized", One<GatherBlockQuantized>},
    {"com.microsoft.MatMulBnb4", One<MatMulBnb4>},
    {"com.microsoft.MatMulNBits", One<MatMulNBits>},
};

}  // namespace

Converters NarrowConverters() { return kConverters; }

TensorId Widen(GraphWriter& graph, TensorId bytes, const Packed& packed) {
  const Shape& shape = packed.shape;
  if (HasNibbles(&packed)) {
    const std::byte* from = graph.tensor(bytes).data.data();
    const int sign = packed.type == Packed::kInt4 ? kSignBit : 0;
    return MakeBytes(graph,
                     {sign != 0 ? DataType::kInt8 : DataType::kUint8, shape}, 1,
                     [&](int64_t i, int64_t /*column*/) {
                       return (Nibble(from, i) ^ sign) - sign;
                     });
  }
  const bool is_matrix = shape.rank() == 2 && shape.NumElements() > 0;
  const Shape matrix = is_matrix ? shape : Shape{1, shape.NumElements()};
  const TensorIds codes = {graph.Reshape(bytes, matrix)};
  const NarrowAttrs attrs = {WeightFormat::kBfloat16};
  if (is_matrix) return AddNarrowWeights(graph, shape[0], codes, attrs);
  return graph.Reshape(
      graph.Add<BlockGatherBuilder>({graph.Ints({0}), codes[0]}, attrs), shape);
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
  const Term zeros(graph, node.Has(2) ? node.In(2) : graph.Scalar(type, 0));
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
