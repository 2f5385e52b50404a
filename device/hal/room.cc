#include "device/hal/room.h"

#include <cstddef>
#include <cstring>

namespace nnrt {

void ForEachRun(const TensorView& value, Room from, Room to,
                absl::FunctionRef<void(size_t, size_t, size_t)> visit) {
  if (value.size() == 0) return;
  const int axis = from.is_dense() ? to.axis : from.axis;
  const auto run_bytes = [&](Room room) {
    const Shape shape = room.Around(value.shape);
    return shape.Product(axis, shape.rank()) * SizeOf(value.type);
  };
  const size_t from_step = run_bytes(from);
  const size_t to_step = run_bytes(to);
  const size_t bytes = run_bytes({});
  for (int64_t i = 0, runs = value.shape.Product(0, axis); i < runs; ++i) {
    visit(i * from_step, i * to_step, bytes);
  }
}

void CopyBetween(const TensorView& value, Room from, void* data, Room to) {
  ForEachRun(value, from, to, [&](size_t source, size_t target, size_t bytes) {
    std::memcpy(static_cast<std::byte*>(data) + target,
                value.As<std::byte>() + source, bytes);
  });
}

}  // namespace nnrt
