#include "device/reference/loops.h"

#include <cstring>

namespace nnrt::reference {

namespace {

template <typename T>
void CopyRows(const T* from, Dims strides, Shape shape, T* to) {
  int64_t width = 1;
  int64_t step = 0;
  if (shape.rank() > 0) {
    width = std::exchange(shape.dims().back(), 1);
    step = strides.back();
  }
  for (Walk<1> row(shape, {std::move(strides)}); row; ++row) {
    for (int64_t i = 0; i < width; ++i) *to++ = from[row[0] + i * step];
  }
}

}  // namespace

absl::Status CopyBytes(const KernelContext& op) {
  std::memcpy(op.output().data, op.input(0).data, op.output().bytes());
  return absl::OkStatus();
}

void CopyStrided(const std::byte* from, const Dims& strides,
                 const TensorView& to) {
  const auto copy = [&]<typename T>(T* typed) {
    CopyRows(reinterpret_cast<const T*>(from), strides, to.shape, typed);
  };
  switch (SizeOf(to.type)) {
    case 1:
      return copy(to.As<uint8_t>());
    case 2:
      return copy(to.As<uint16_t>());
    case 4:
      return copy(to.As<uint32_t>());
    default:
      return copy(to.As<uint64_t>());
  }
}

}  // namespace nnrt::reference
