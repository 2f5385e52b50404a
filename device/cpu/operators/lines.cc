#include "device/cpu/operators/lines.h"

#include <optional>

namespace nnrt::cpu {

namespace {

// The other axes, and then these.
Dims AxesLast(int rank, uint32_t axes) {
  Dims order;
  for (const bool last : {false, true}) {
    for (int axis = 0; axis < rank; ++axis) {
      if (HasAxis(axes, axis) == last) order.push_back(axis);
    }
  }
  return order;
}

}  // namespace

Lines ReadLines(Planner& planner, TensorId id, uint32_t axes) {
  const Strided value = planner.Read(id);
  Strided moved = value;
  Lines lines = {.count = 1, .width = 1};
  int position = 0;
  for (const int64_t index : AxesLast(value.shape.rank(), axes)) {
    const auto axis = static_cast<int>(index);
    moved.shape[position] = value.shape[axis];
    moved.strides[position++] = value.strides[axis];
    (HasAxis(axes, axis) ? lines.width : lines.count) *= value.shape[axis];
  }
  lines.ref = moved.IsDense() ? moved.ref : planner.Densify(moved).ref;
  return lines;
}

Ref WriteLines(Planner& planner, const OpView& op, uint32_t axes) {
  Strided output = Strided::Dense(planner.Scratch(op.output().bytes()),
                                  op.output().type, op.shape(0));
  const Dims order = AxesLast(output.shape.rank(), axes);
  int64_t stride = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    output.strides[*axis] = stride;
    stride *= output.shape[static_cast<int>(*axis)];
  }
  planner.Alias(op.node().outputs[0], *output.Reshaped(op.output().shape));
  return output.ref;
}

}  // namespace nnrt::cpu
