#include "device/reference/filler.h"

#include <algorithm>
#include <cstring>

#include "device/reference/domain.h"

namespace nnrt::reference {

Filler::Filler(const TensorView& element) : size_(SizeOf(element.type)) {
  std::memcpy(&bits_, element.data, size_);
}

Filler::Filler(float value, const TensorView& like) : size_(SizeOf(like.type)) {
  Quantize(
      &value, 0,
      {.type = like.type, .data = &bits_, .quantization = like.quantization});
}

std::byte* Filler::Fill(std::byte* to, int64_t count) const {
  const size_t bytes = count * size_;
  if (bits_ == 0 || count == 0) return std::fill_n(to, bytes, std::byte{0});
  std::memcpy(to, &bits_, size_);
  for (size_t done = size_; done < bytes; done *= 2) {
    std::memcpy(to + done, to, std::min(done, bytes - done));
  }
  return to + bytes;
}

}  // namespace nnrt::reference
