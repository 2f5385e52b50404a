#include "device/cpu/weights/packed_blocks.h"

#include <cstring>

namespace nnrt::cpu {

PackedBlocks::PackedBlocks(const Kernels& kernels, const NarrowMatrix& weights)
    : format_(weights.blocks()),
      kernels_(&BestBlockKernels(format_)),
      layout_(TraitsOf(format_)),
      lanes_(kernels.lanes),
      columns_(weights.rows()),
      chunks_(weights.depth() / kChunk) {}

void PackedBlocks::PackBlock(const BlockFields& fields, int64_t lane,
                             std::byte* to) const {
  constexpr uint32_t kEachByte = 0x01010101;
  const BlockTraits traits = TraitsOf(format_);
  const auto put = [&to, lane, lanes = lanes_](auto field) {
    std::memcpy(to + lane * sizeof field, &field, sizeof field);
    to += lanes * sizeof field;
  };
  put(fields.scale);
  if (traits.has_offsets) put(fields.offset);
  for (int64_t chunk = 0; chunk < traits.chunks(); ++chunk) {
    if (traits.chunks() > 1) {
      const int runs = traits.runs_in_chunk();
      for (int run = 0; run < runs; ++run) {
        put(fields.scales[chunk * runs + run]);
      }
      if (traits.has_offsets) put(fields.offsets[chunk]);
    }
    uint32_t steps[kChunkSteps];
    std::memcpy(steps, fields.codes + chunk * kChunk, kChunk);
    if (traits.bits == 8) {
      for (const uint32_t step : steps) put(step ^ 128 * kEachByte);
      continue;
    }
    for (int step = 0; step < kChunkSteps; step += 2) {
      put((steps[step] & 15 * kEachByte) | (steps[step + 1] & 15 * kEachByte)
                                               << 4);
    }
    const int high_bits = traits.bits - 4;
    for (int word = 0, step = 0; word < high_bits; ++word) {
      uint32_t high = 0;
      for (int bit = 0; bit < 8; bit += high_bits) {
        high |= (steps[step++] >> 4 & 3 * kEachByte) << bit;
      }
      put(high);
    }
  }
}

void PackedBlocks::Pack(const std::byte* blocks, std::byte* to) const {
  const BlockTraits& traits = TraitsOf(format_);
  const int64_t filled = columns_ / lanes_ * strip_bytes();
  std::memset(to + filled, 0, bytes() - filled);
  BlockFields fields;
  for (int64_t column = 0; column < columns_; ++column) {
    std::byte* at = to + column / lanes_ * strip_bytes();
    const int64_t lane = column % lanes_;
    for (int64_t chunk = 0; chunk < chunks_; chunk += traits.chunks()) {
      ReadBlock(format_, blocks, fields);
      PackBlock(fields, lane, at);
      blocks += traits.bytes;
      at += layout_.block * lanes_;
    }
  }
}

void PackedBlocks::Decode(const std::byte* packed, int64_t column,
                          std::byte* scratch, float* to) const {
  const BlockTraits traits = TraitsOf(format_);
  kernels_->unpack(packed + column / lanes_ * strip_bytes(), chunks_, scratch);
  const std::byte* at = scratch + column % lanes_ * 4;
  const int middle = traits.bits < 8 ? traits.middle() : 0;
  const int run_steps = traits.run / 4;
  for (int64_t chunk = 0; chunk < chunks_;
       ++chunk, at += layout_.unpacked_chunk * lanes_) {
    const auto* reals =
        reinterpret_cast<const float*>(at) + kChunkSteps * lanes_;
    const float offset = traits.has_offsets ? reals[lanes_] : 0;
    for (int64_t step = 0; step < kChunkSteps; ++step) {
      const float scale = reals[step < run_steps ? 0 : lanes_];
      const auto* codes =
          reinterpret_cast<const int8_t*>(at + step * 4 * lanes_);
      for (int i = 0; i < 4; ++i) {
        *to++ = scale * static_cast<float>(codes[i] - middle) + offset;
      }
    }
  }
}

}  // namespace nnrt::cpu
