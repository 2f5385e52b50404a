#include "graph/block_format.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace nnrt {

namespace {

using Bytes = const uint8_t* __restrict;
using Codes = uint8_t* __restrict;

Half HalfAt(Bytes at) { return {static_cast<uint16_t>(at[0] | at[1] << 8)}; }

// The low nibbles of `kCount` bytes, and `gap` further on the high ones.
template <int kCount>
void SplitNibbles(Bytes from, Codes to, int gap = kCount) {
  for (int i = 0; i < kCount; ++i) to[i] = from[i] & 15;
  for (int i = 0; i < kCount; ++i) to[gap + i] = from[i] >> 4;
}

// Puts a field of each of a chunk's bytes above the codes' low four bits.
void AddHighBits(Bytes from, int shift, int mask, Codes codes) {
  for (int i = 0; i < kChunk; ++i) codes[i] |= (from[i] >> shift & mask) << 4;
}

void ReadSmall(const BlockTraits& traits, Bytes at, BlockFields& fields) {
  fields.scale = HalfAt(at);
  if (traits.has_offsets) fields.offset = HalfAt(at += 2);
  at += 2;
  if (traits.bits == 8) {
    for (int i = 0; i < kChunk; ++i) fields.codes[i] = at[i] ^ 128;
    return;
  }
  SplitNibbles<kChunk / 2>(at + (traits.bits == 5 ? 4 : 0), fields.codes);
  for (int i = 0; traits.bits == 5 && i < kChunk; ++i) {
    fields.codes[i] |= (at[i / 8] >> i % 8 & 1) << 4;
  }
}

void ReadWithOffsets(const BlockTraits& traits, Bytes at, BlockFields& fields) {
  constexpr uint16_t kSign = 0x8000;
  fields.scale = HalfAt(at);
  fields.offset = {static_cast<uint16_t>(HalfAt(at + 2).bits ^ kSign)};
  const uint8_t* six = at + 4;
  for (int j = 0; j < 4; ++j) {
    fields.scales[j] = static_cast<int8_t>(six[j] & 63);
    fields.offsets[j] = six[j + 4] & 63;
    fields.scales[j + 4] =
        static_cast<int8_t>((six[j + 8] & 15) | six[j] >> 6 << 4);
    fields.offsets[j + 4] = six[j + 8] >> 4 | six[j + 4] >> 6 << 4;
  }
  const uint8_t* high = six + 12;
  const uint8_t* low = high + (traits.bits == 5 ? kChunk : 0);
  for (int64_t j = 0; j < 4; ++j) {
    SplitNibbles<kChunk>(low + j * kChunk, fields.codes + 2 * j * kChunk);
  }
  for (int j = 0; traits.bits == 5 && j < traits.chunks(); ++j) {
    AddHighBits(high, j, 1, fields.codes + int64_t{j} * kChunk);
  }
}

void ReadSixBits(Bytes at, BlockFields& fields) {
  for (int64_t half = 0; half < 2; ++half) {
    uint8_t* codes = fields.codes + 128 * half;
    SplitNibbles<64>(at + 64 * half, codes);
    for (int g = 0; g < 4; ++g, codes += kChunk) {
      AddHighBits(at + 128 + kChunk * half, 2 * g, 3, codes);
    }
  }
  std::memcpy(fields.scales, at + 192, sizeof fields.scales);
  fields.scale = HalfAt(at + 208);
}

}  // namespace

void ReadBlock(BlockFormat format, const std::byte* block,
               BlockFields& fields) {
  const BlockTraits& traits = TraitsOf(format);
  const auto* at = reinterpret_cast<const uint8_t*>(block);
  if (traits.weights == kChunk) return ReadSmall(traits, at, fields);
  if (traits.has_offsets) return ReadWithOffsets(traits, at, fields);
  ReadSixBits(at, fields);
}

void DecodeBlocks(BlockFormat format, const std::byte* from, int64_t count,
                  float* to) {
  const BlockTraits& traits = TraitsOf(format);
  BlockFields fields;
  for (; count > 0; count -= traits.weights, from += traits.bytes) {
    ReadBlock(format, from, fields);
    const float scale = fields.scale.ToFloat();
    const float offset = fields.offset.ToFloat();
    for (int i = 0; i < traits.weights; ++i) {
      const int steps =
          fields.scales[i / traits.run] * (fields.codes[i] - traits.centre());
      const int offsets = fields.offsets[i / kChunk];
      *to++ = scale * static_cast<float>(steps) +
              offset * static_cast<float>(offsets);
    }
  }
}

void WriteBlock(BlockFormat format, const BlockFields& fields,
                std::byte* block) {
  const BlockTraits& traits = TraitsOf(format);
  const Half head[] = {fields.scale, fields.offset};
  const size_t head_bytes = sizeof(Half) * (traits.has_offsets ? 2 : 1);
  std::memcpy(block, head, head_bytes);
  Codes to = reinterpret_cast<uint8_t*>(block + head_bytes);
  if (traits.bits == 8) {
    for (int i = 0; i < kChunk; ++i) to[i] = fields.codes[i] ^ 128;
    return;
  }
  for (int i = 0; i < kChunk / 2; ++i) {
    to[i] = fields.codes[i] | fields.codes[kChunk / 2 + i] << 4;
  }
}

void EncodeBlocks(BlockFormat format, const float* from, int64_t count,
                  std::byte* to) {
  const BlockTraits& traits = TraitsOf(format);
  const auto middle = static_cast<float>(traits.middle());
  BlockFields fields;
  for (; count > 0; count -= kChunk, from += kChunk, to += traits.bytes) {
    float low = 0;
    float high = 0;
    float sum = 0;  // It keeps a NaN, which the extremes would drop.
    for (int i = 0; i < kChunk; ++i) {
      low = std::min(low, from[i]);
      high = std::max(high, from[i]);
      sum += from[i];
    }
    // The largest weight takes the one code that has no opposite.
    fields.scale = Half::FromFloat(
        std::isfinite(sum) ? (high > -low ? high : low) / -middle : NAN);
    const float scale = fields.scale.ToFloat();
    const float inverse = scale != 0 ? 1 / scale : 0;
    for (int i = 0; i < kChunk; ++i) {
      const float code = from[i] * inverse + middle + 0.5F;
      fields.codes[i] =
          static_cast<uint8_t>(std::min(2 * middle - 1, std::max(0.0F, code)));
    }
    WriteBlock(format, fields, to);
  }
}

}  // namespace nnrt
