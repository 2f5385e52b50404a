// Products of weights in blocks with inputs that are rounded to 8 bits, chunk
// by chunk. All of a format's kernels give the same bits.
#ifndef NNRT_DEVICE_CPU_KERNELS_BLOCK_KERNELS_H_
#define NNRT_DEVICE_CPU_KERNELS_BLOCK_KERNELS_H_

#include <cstddef>
#include <cstdint>

#include "device/cpu/kernels/float/kernels.h"
#include "graph/block_format.h"

namespace nnrt::cpu {

// A step of the depth is one word, of four codes, for each lane.
inline constexpr int kChunkSteps = kChunk / 4;

// A strip has one column of the weights in each lane, and all of their depth,
// block by block. These are its bytes for one lane; each field is stored for
// all lanes in turn.
//
// A block starts with its scale and any offset. Each chunk then has its own
// scales and offset, if it is one of several, and its codes. Bytes are signed,
// one word for each step. Otherwise a word has the low four bits of two steps,
// and words with the high bits of all steps follow.
struct StripLayout {
  explicit constexpr StripLayout(const BlockTraits& traits)
      : head(traits.has_offsets ? 4 : 2),
        chunk_head(traits.chunks() == 1
                       ? 0
                       : traits.runs_in_chunk() + (traits.has_offsets ? 1 : 0)),
        chunk(chunk_head + traits.bits * kChunk / 8),
        block(head + traits.chunks() * chunk),
        unpacked_chunk(kChunk + 4 * (traits.runs_in_chunk() +
                                     (traits.has_offsets ? 1 : 0))) {}

  int64_t head;
  int64_t chunk_head;
  int64_t chunk;
  int64_t block;
  // A byte for each code, then as floats each run's scale and any offset. That
  // offset is the weight of the middle code.
  int64_t unpacked_chunk;
};

struct RoundedChunk {
  int32_t steps[kChunkSteps];
  // By run: the sum that makes up for the codes' middle not being 0.
  int32_t starts[2];
  float scale;
  // Of the values that the codes stand for.
  float sum;
};

// C = finish(A * B), for one tile of rows and `panels` panels of strips.
struct BlockTile {
  // Chunk by chunk, for all the rows that the kernel has.
  const RoundedChunk* a;
  int64_t chunks;
  // How many of those rows there are in C.
  int64_t rows;
  // A panel's first strip follows that of the one before, and its others are
  // each `panels` strips further on.
  const std::byte* b;
  int64_t strip_bytes;
  int64_t panels;
  float* c;
  int64_t c_stride;
  // Those that there are in C, from the first strip's on.
  int64_t columns;
  Finish finish;
  // For unpacked strips, as in GemmTile.
  uintptr_t prefetch;
  size_t prefetch_step;
};

struct BlockProduct {
  void (*multiply)(const BlockTile& tile);
  int rows;
  int strips;
};

// The most that a BlockProduct has, and a multiple of what any has.
inline constexpr int kMostStrips = 4;

struct BlockKernels {
  // Writes every `stride`th chunk.
  void (*round)(const float* x, int64_t chunks, RoundedChunk* to,
                int64_t stride);
  void (*unpack)(const std::byte* strip, int64_t chunks, std::byte* to);
  // These two wait for memory, and so unpack in registers.
  BlockProduct one_row;
  BlockProduct few_rows;
  BlockProduct unpacked;
};

// They have the lanes of BestKernels.
const BlockKernels& BestBlockKernels(BlockFormat format);

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_KERNELS_BLOCK_KERNELS_H_
