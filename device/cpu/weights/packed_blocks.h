#ifndef NNRT_DEVICE_CPU_WEIGHTS_PACKED_BLOCKS_H_
#define NNRT_DEVICE_CPU_WEIGHTS_PACKED_BLOCKS_H_

#include <cstdint>

#include "device/cpu/kernels/block/kernels.h"
#include "device/cpu/target.h"
#include "ops/nn/narrow.h"

namespace nnrt::cpu {

// Weights in blocks, as strips: see StripLayout. Strips of zeros fill the last
// panel.
class PackedBlocks {
 public:
  PackedBlocks(const Kernels& kernels, const NarrowMatrix& weights);

  const BlockKernels& kernels() const { return *kernels_; }
  int64_t lanes() const { return lanes_; }
  int64_t columns() const { return columns_; }
  int64_t chunks() const { return chunks_; }
  int64_t strips() const {
    return RoundUp(CeilDiv(columns_, lanes_), kMostStrips);
  }
  int64_t strip_bytes() const {
    return chunks_ / TraitsOf(format_).chunks() * layout_.block * lanes_;
  }
  int64_t unpacked_strip_bytes() const {
    return chunks_ * layout_.unpacked_chunk * lanes_;
  }
  size_t bytes() const { return strips() * strip_bytes(); }

  void Pack(const std::byte* blocks, std::byte* to) const;
  // `scratch` has room for an unpacked strip.
  void Decode(const std::byte* packed, int64_t column, std::byte* scratch,
              float* to) const;

 private:
  void PackBlock(const BlockFields& fields, int64_t lane, std::byte* to) const;

  BlockFormat format_;
  const BlockKernels* kernels_;
  StripLayout layout_;
  int64_t lanes_;
  int64_t columns_;
  int64_t chunks_;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_WEIGHTS_PACKED_BLOCKS_H_
