#ifndef NNRT_DEVICE_REFERENCE_FILLER_H_
#define NNRT_DEVICE_REFERENCE_FILLER_H_

#include <cstddef>
#include <cstdint>

#include "graph/tensor.h"

namespace nnrt::reference {

// One element of any type, to be written many times.
class Filler {
 public:
  // The first element of a tensor.
  explicit Filler(const TensorView& element);
  // A real number as `like` stores it; `like` is not quantised per channel.
  Filler(float value, const TensorView& like);

  // Returns the end of what it wrote.
  std::byte* Fill(std::byte* to, int64_t count) const;
  void Fill(const TensorView& to) const { Fill(to.At(0), to.size()); }

 private:
  uint64_t bits_ = 0;
  size_t size_;
};

}  // namespace nnrt::reference

#endif  // NNRT_DEVICE_REFERENCE_FILLER_H_
