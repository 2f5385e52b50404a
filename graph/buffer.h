// Memory: Block is owned and writable, Buffer is shared and constant.
#ifndef NNRT_GRAPH_BUFFER_H_
#define NNRT_GRAPH_BUFFER_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

#include "graph/status.h"

namespace nnrt {

// A cache line, and the widest SIMD vector.
inline constexpr size_t kAlignment = 64;

template <typename T>
constexpr T CeilDiv(T value, std::type_identity_t<T> divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename T>
constexpr T RoundUp(T value, std::type_identity_t<T> multiple) {
  return CeilDiv(value, multiple) * multiple;
}

// Uninitialised memory aligned to kAlignment.
class Block {
 public:
  Block() = default;
  Block(Block&& other) noexcept { *this = std::move(other); }
  Block& operator=(Block&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
    std::swap(is_mapped_, other.is_mapped_);
    return *this;
  }
  ~Block();

  // From this size, ForWeights takes whole pages.
  static constexpr size_t kLeastPaged = size_t{32} << 10;
  // Weights are freed one by one as they are packed, and the heap would keep
  // the holes.
  static absl::StatusOr<Block> ForWeights(size_t bytes);
  // For contents with gaps, which then take no memory until they are written.
  static absl::StatusOr<Block> WithGaps(size_t bytes);

  // Makes room for `bytes`; growing loses the contents. On success data() is
  // not null, even for 0 bytes.
  absl::Status Reserve(size_t bytes) {
    return data_ != nullptr && bytes <= capacity_ ? absl::OkStatus()
                                                  : Grow(bytes, kHugePage);
  }

  std::byte* data() const { return data_; }
  size_t capacity() const { return capacity_; }

 private:
  static constexpr size_t kHugePage = size_t{2} << 20;

  static std::byte* Map(size_t bytes);
  absl::Status Grow(size_t bytes, size_t least_mapped);

  std::byte* data_ = nullptr;
  size_t capacity_ = 0;
  bool is_mapped_ = false;
};

// Constant bytes that keep their owner alive. Copies share them.
class Buffer {
 public:
  Buffer() = default;
  // A null `owner` borrows: the caller keeps `data` alive.
  Buffer(std::shared_ptr<const void> owner, const void* data, size_t size)
      : owner_(std::move(owner)),
        data_(static_cast<const std::byte*>(data)),
        size_(size) {}
  Buffer(Block block, size_t size);

  static absl::StatusOr<Buffer> CopyOf(const void* data, size_t size);
  static absl::StatusOr<Buffer> Map(int fd, size_t size);

  // Weights that `fill` writes only once they are wanted, which with a cache is
  // never. Until they are loaded, only their address may be used.
  static absl::StatusOr<Buffer> Deferred(
      size_t size, std::function<absl::Status(std::byte*)> fill);
  bool is_deferred() const;
  // Writes the bytes of a Deferred.
  absl::Status Fill(std::byte* to) const;
  // The bytes of a Deferred, made anew, or else this itself.
  absl::StatusOr<Buffer> Load() const;

  // False for the default Buffer only; an empty tensor's constant has a value.
  bool has_value() const { return data_ != nullptr; }
  const std::byte* data() const { return data_; }
  size_t size() const { return size_; }

  Buffer Slice(size_t offset, size_t size) const {
    return {owner_, data_ + offset, size};
  }

  // If the bytes are part of a Map, stops holding them in this process's
  // memory. They stay readable.
  void ReleasePages() const;

 private:
  std::shared_ptr<const void> owner_;
  const std::byte* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace nnrt

#endif  // NNRT_GRAPH_BUFFER_H_
