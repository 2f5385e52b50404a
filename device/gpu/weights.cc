#include "device/gpu/weights.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "ops/nn/narrow.h"

namespace nnrt::gpu {

namespace {

bool FitsHalves(const TensorView& value) {
  return value.type == DataType::kFloat16 ||
         SuitsHalves(absl::MakeConstSpan(value.As<float>(), value.size()));
}

void WriteCodes(const Matrix& matrix, int64_t first,
                absl::Span<const uint8_t> codes, std::byte* row) {
  auto* const bytes = reinterpret_cast<uint8_t*>(row);
  if (matrix.bits == 8) {
    return void(std::copy(codes.begin(), codes.end(), bytes + first));
  }
  uint8_t* const planes = bytes + 4 * matrix.planes_at();
  const int high_bits = matrix.bits - 4;
  for (int64_t k = first; const uint8_t code : codes) {
    // Four neighbours have the same bits of a word's four bytes.
    bytes[k / 8 * 4 + k % 4] |= (code & 15) << (k & 4);
    for (int bit = 0; bit < high_bits; ++bit) {
      planes[(k / Matrix::kGroup * high_bits + bit) * 4 + k % 4] |=
          (code >> (4 + bit) & 1) << (k / 4 % 8);
    }
    ++k;
  }
}

void WriteFactors(const Matrix& matrix, int64_t run, float scale, float offset,
                  std::byte* row) {
  const float both[] = {scale, offset};
  ConvertElements(DataType::kFloat32, both, matrix.type,
                  row + 4 * matrix.factors_at() +
                      run * matrix.factors * SizeOf(matrix.type),
                  matrix.factors);
}

Packing PackBlocks(const NarrowMatrix& from, const TensorView& blocks) {
  const BlockTraits& traits = TraitsOf(from.blocks());
  // The factors of a larger block are products, which float16 would round.
  const Matrix matrix = {
      from.rows(),
      from.depth(),
      traits.weights == kChunk ? DataType::kFloat16 : DataType::kFloat32,
      traits.bits,
      traits.centre(),
      traits.run,
      traits.has_offsets ? 2 : 1};
  return {.matrix = matrix, .pack_row = [=](int64_t row, std::byte* to) {
            BlockFields fields;
            const std::byte* block = blocks.At(row * from.row_stride());
            for (int64_t k = 0; k < matrix.depth;
                 k += traits.weights, block += traits.bytes) {
              ReadBlock(from.blocks(), block, fields);
              WriteCodes(matrix, k,
                         absl::MakeSpan(fields.codes, traits.weights), to);
              for (int i = 0; i < traits.weights; i += traits.run) {
                const int8_t steps = fields.scales[i / traits.run];
                const uint8_t offsets = fields.offsets[i / kChunk];
                WriteFactors(matrix, (k + i) / traits.run,
                             fields.scale.ToFloat() * steps,
                             fields.offset.ToFloat() * offsets, to);
              }
            }
          }};
}

Packing PackScaled(const OpView& op) {
  const NarrowMatrix from(op);
  const WeightTraits& traits = TraitsOf(from.format());
  const Matrix matrix = {from.rows(),
                         from.depth(),
                         DataType::kFloat32,
                         traits.bits,
                         1 << (traits.bits - 1),
                         from.block(),
                         from.has_zero_points() ? 2 : 1};
  // Without its factors, a weight is how far its code is from the middle.
  const TensorView bare[] = {op.input(0), op.input(1)};
  const NarrowMatrix steps(OpView(op.graph(), op.node(), bare, {}));
  return {.matrix = matrix, .pack_row = [=](int64_t row, std::byte* to) {
            std::vector<float> floats(matrix.depth);
            steps.DecodeRow(row, floats.data());
            std::vector<uint8_t> codes(matrix.depth);
            std::ranges::transform(floats, codes.begin(), [&](float step) {
              return static_cast<uint8_t>(step + matrix.centre);
            });
            WriteCodes(matrix, 0, codes, to);
            for (int64_t run = 0; run * matrix.run < matrix.depth; ++run) {
              const float scale = from.Scale(row, run);
              WriteFactors(matrix, run, scale,
                           (traits.middle - from.ZeroPoint(row, run)) * scale,
                           to);
            }
          }};
}

Packing PackDecoded(const NarrowMatrix& from, bool as_halves) {
  const Matrix matrix = {from.rows(), from.depth(),
                         as_halves ? DataType::kFloat16 : DataType::kFloat32,
                         from.format() == WeightFormat::kBfloat16 ? 16 : 0};
  return {.matrix = matrix, .pack_row = [=](int64_t row, std::byte* to) {
            std::vector<float> floats(matrix.depth);
            from.DecodeRow(row, floats.data());
            if (!matrix.has_codes()) {
              return ConvertElements(DataType::kFloat32, floats.data(),
                                     matrix.type, to, matrix.depth);
            }
            std::ranges::transform(
                floats, reinterpret_cast<uint16_t*>(to),
                [](float x) { return std::bit_cast<uint32_t>(x) >> 16; });
          }};
}

}  // namespace

int64_t Matrix::planes_at() const {
  return RoundUp(depth, kGroup) * (bits < 8 ? 4 : bits) / 32;
}

int64_t Matrix::factors_at() const {
  return RoundUp(depth, kGroup) * bits / 32;
}

size_t Matrix::row_bytes() const {
  if (!has_codes()) return depth * SizeOf(type);
  const size_t factor_bytes =
      bits == 16 ? 0 : CeilDiv(depth, run) * factors * SizeOf(type);
  return 4 * factors_at() + RoundUp(factor_bytes, 4);
}

std::string Matrix::Key() const {
  return ToString(
      {rows, depth, static_cast<int64_t>(type), bits, centre, run, factors});
}

Packing PackFloats(const TensorView& value, int64_t rows, bool transposes,
                   bool may_narrow) {
  const Matrix matrix = {
      rows, rows == 0 ? 0 : value.size() / rows,
      may_narrow && FitsHalves(value) ? DataType::kFloat16 : value.type};
  return {.matrix = matrix,
          .source = transposes ? "columns" : "",
          .pack_row = [=](int64_t row, std::byte* to) {
            if (!transposes) {
              return ConvertElements(value.type, value.At(row * matrix.depth),
                                     matrix.type, to, matrix.depth);
            }
            const size_t size = SizeOf(value.type);
            std::vector<std::byte> column(matrix.depth * size);
            for (int64_t k = 0; k < matrix.depth; ++k) {
              std::memcpy(&column[k * size], value.At(k * rows + row), size);
            }
            ConvertElements(value.type, column.data(), matrix.type, to,
                            matrix.depth);
          }};
}

Packing PackElements(const TensorView& value, DataType stored) {
  constexpr int64_t kDepth = 64;
  return {.matrix = {CeilDiv(value.size(), kDepth), kDepth, stored},
          .pack_row = [=](int64_t row, std::byte* to) {
            ConvertElements(value.type, value.At(row * kDepth), stored, to,
                            std::min(kDepth, value.size() - row * kDepth));
          }};
}

Packing PackNarrow(const OpView& op, bool may_narrow) {
  const NarrowMatrix from(op);
  // A shader takes four weights with one scale.
  const bool has_whole_quads =
      from.block() % 4 == 0 || from.block() >= from.depth();
  Packing packing =
      from.blocks() != BlockFormat::kNone ? PackBlocks(from, op.input(1))
      : TraitsOf(from.format()).is_scaled && has_whole_quads
          ? PackScaled(op)
          : PackDecoded(from, from.format() == WeightFormat::kFloat16 ||
                                  (from.format() == WeightFormat::kFloat32 &&
                                   may_narrow && FitsHalves(op.input(1))));
  const auto& attrs = AttrsOf<NarrowAttrs>(op.node());
  packing.source =
      ToString({static_cast<int64_t>(attrs.format), attrs.block,
                attrs.transposed, static_cast<int64_t>(attrs.blocks),
                op.has_input(2) ? op.node().inputs[2] : kNoTensor,
                op.has_input(3) ? op.node().inputs[3] : kNoTensor});
  return packing;
}

}  // namespace nnrt::gpu
