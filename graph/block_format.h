// GGUF's formats of weights, in blocks that carry their own scales. A new one
// is a row here and its decoder; kernels follow from the row.
#ifndef NNRT_GRAPH_BLOCK_FORMAT_H_
#define NNRT_GRAPH_BLOCK_FORMAT_H_

#include <cstddef>
#include <cstdint>
#include <iterator>

#include "graph/data_type.h"

namespace nnrt {

// Model files store these numbers.
enum class BlockFormat : int8_t {
  kNone,
  kQ40,
  kQ41,
  kQ50,
  kQ51,
  kQ80,
  kQ4K,
  kQ5K,
  kQ6K
};

// Every block is whole chunks of this many weights.
inline constexpr int kChunk = 32;
inline constexpr int kMaxBlock = 256;

// A weight is scale * scales[run] * (code - centre) + offset * offsets[chunk].
struct BlockFields {
  Half scale = {};
  Half offset = {};
  int8_t scales[kMaxBlock / 16] = {1};
  uint8_t offsets[kMaxBlock / kChunk] = {1};
  uint8_t codes[kMaxBlock];
};

struct BlockTraits {
  const char* name;
  uint32_t gguf_type;
  int weights;
  int bytes;
  int bits;
  // The weights that share an entry of `scales`.
  int run;
  bool has_offsets;

  constexpr int middle() const { return 1 << (bits - 1); }
  constexpr int centre() const { return has_offsets ? 0 : middle(); }
  constexpr int chunks() const { return weights / kChunk; }
  constexpr int runs_in_chunk() const { return kChunk / run; }
};

inline constexpr BlockTraits kBlockTraits[] = {
    {"q4_0", 2, 32, 18, 4, 32, false},   {"q4_1", 3, 32, 20, 4, 32, true},
    {"q5_0", 6, 32, 22, 5, 32, false},   {"q5_1", 7, 32, 24, 5, 32, true},
    {"q8_0", 8, 32, 34, 8, 32, false},   {"q4_k", 12, 256, 144, 4, 32, true},
    {"q5_k", 13, 256, 176, 5, 32, true}, {"q6_k", 14, 256, 210, 6, 16, false}};
inline constexpr int kBlockFormatCount = std::size(kBlockTraits);

constexpr BlockFormat BlockFormatAt(int row) {
  return static_cast<BlockFormat>(row + 1);
}
constexpr int RowOf(BlockFormat format) { return static_cast<int>(format) - 1; }
constexpr const BlockTraits& TraitsOf(BlockFormat format) {
  return kBlockTraits[RowOf(format)];
}

void ReadBlock(BlockFormat format, const std::byte* block, BlockFields& fields);

// `count` weights are whole blocks.
void DecodeBlocks(BlockFormat format, const std::byte* from, int64_t count,
                  float* to);

// These two are for Q4_0, Q4_1 and Q8_0, and the second not for Q4_1.
void WriteBlock(BlockFormat format, const BlockFields& fields,
                std::byte* block);
void EncodeBlocks(BlockFormat format, const float* from, int64_t count,
                  std::byte* to);

}  // namespace nnrt

#endif  // NNRT_GRAPH_BLOCK_FORMAT_H_
