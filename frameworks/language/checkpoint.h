// A transformer's shape and where its weights lie, from any kind of file.
#ifndef NNRT_FRAMEWORKS_LANGUAGE_CHECKPOINT_H_
#define NNRT_FRAMEWORKS_LANGUAGE_CHECKPOINT_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "graph/block_format.h"
#include "graph/file.h"
#include "graph/shape.h"

namespace nnrt::language {

inline constexpr int64_t kMaxStoredTensors = 1 << 16;
// Of one model.
inline constexpr int64_t kMaxFiles = 512;

// Floats, or blocks.
struct Encoding {
  // UINT16 stands for bfloat16, and UINT8 for blocks.
  DataType type = DataType::kFloat32;
  BlockFormat blocks = BlockFormat::kNone;

  static Encoding Of(BlockFormat format) { return {DataType::kUint8, format}; }
  bool operator==(const Encoding& other) const = default;
  bool has_blocks() const { return blocks != BlockFormat::kNone; }
  int64_t BytesOf(int64_t weights) const {
    return has_blocks()
               ? weights / TraitsOf(blocks).weights * TraitsOf(blocks).bytes
               : weights * static_cast<int64_t>(SizeOf(type));
  }
};

struct StoredTensor {
  // Checks that its rows are whole blocks and lie in the file.
  absl::Status Check() const;
  absl::Status ReadFloats(int64_t first, int64_t count, float* to) const;

  File file;
  uint64_t offset = 0;
  Encoding encoding;
  // A matrix is [outputs, inputs].
  Shape shape;
};

// Tensors of one file that overlap could make it ask for any amount of memory.
absl::Status CheckApart(const std::map<std::string, StoredTensor>& tensors);

// What sets one family of models apart. All have grouped heads, rotary
// positions, RMS norms and a gated SiLU.
struct Family {
  const char* name;
  // In GGUF files the pairs that turn are neighbours.
  bool is_interleaved_in_gguf;
  bool has_attention_biases;
  bool normalizes_heads;
};

// The error names the families that there are.
absl::StatusOr<const Family*> FindFamily(absl::string_view name);

struct Architecture {
  absl::Status Check() const;

  const Family* family = nullptr;
  int64_t layers = 0;
  int64_t width = 0;
  int64_t inner_width = 0;
  int64_t heads = 0;
  int64_t shared_heads = 0;
  int64_t head_size = 0;
  int64_t context = 0;
  float epsilon = 0;
  double rope_base = 0;
  // By pair, or none. Each divides its pair's angle.
  std::vector<float> rope_divisors;
  bool is_interleaved = false;

  // The angle by which a pair turns for each position, before its divisor.
  double Frequency(int64_t pair) const;
};

struct Checkpoint {
  Architecture architecture;
  // By GGUF's names.
  std::map<std::string, StoredTensor> tensors;
  // All that it was read from.
  std::vector<File> files;
};

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_CHECKPOINT_H_
