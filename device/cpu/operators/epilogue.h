// Fusion: the additions and the activation that follow a node are done by its
// kernel, while the results are still in registers or in the cache.
#ifndef NNRT_DEVICE_CPU_OPERATORS_EPILOGUE_H_
#define NNRT_DEVICE_CPU_OPERATORS_EPILOGUE_H_

#include <optional>

#include "device/cpu/planner.h"

namespace nnrt::cpu {

// A function of one element. The default does nothing.
struct Activation {
  UnaryKernel kernel = nullptr;
  float alpha = 0;
  float beta = 0;

  void Apply(float* values, int64_t count) const {
    if (kernel != nullptr) kernel(values, values, count, alpha, beta);
  }
  void Apply(float* values, int64_t rows, int64_t columns,
             int64_t stride) const {
    if (kernel == nullptr || stride == columns) {
      return Apply(values, rows * columns);
    }
    for (int64_t row = 0; row < rows; ++row) {
      Apply(values + row * stride, columns);
    }
  }
};

struct UnaryFunction {
  UnaryOp op;
  float alpha = 0;
  float beta = 0;

  Activation On(const Kernels& kernels) const {
    return {kernels.unary[static_cast<int>(op)], alpha, beta};
  }
};

// None unless the node is a function of one element that has a kernel.
std::optional<UnaryFunction> UnaryFunctionOf(Stage& stage, const Node& node);

Bounds BoundsOf(Fuse fuse);

// Whether the node gives `x` another shape, and one that is known.
bool OnlyReshapes(Stage& stage, const Node& node, TensorId x);

// output = activation(clamp(result + bias + addend)), in rows of `columns`.
struct Epilogue {
  TensorId output = kNoTensor;
  int64_t columns = 0;
  Ref bias;
  Ref addend;
  int64_t addend_stride = 0;
  Bounds bounds;
  Activation activation;

  Finish Bind(const Frame& frame) const {
    return {frame.Get(bias), frame.Get(addend), addend_stride, bounds};
  }
};

// Absorbs the later nodes that fit into the epilogue, and moves its output on
// to theirs. With `columns` of 0 it takes only activations.
void Extend(Planner& planner, Epilogue& epilogue);

// A Finish for the part of the output that starts at this row and column.
inline Finish Shifted(Finish finish, int64_t row, int64_t column) {
  if (finish.bias != nullptr) finish.bias += column;
  if (finish.addend != nullptr) {
    finish.addend += row * finish.addend_stride + column;
  }
  return finish;
}

// y = activation(finish(sums)), for kernels that leave that undone. It uses up
// `sums`.
void FinishRow(const Kernels& kernels, float* sums, const Finish& finish,
               const Activation& activation, float* y, int64_t count);

// The output's memory, as rows of the epilogue's columns.
struct OutputRows {
  Ref ref;
  int64_t stride = 0;
};

// The rows may be spread out, and may lie on top of the addend.
OutputRows WriteRows(Planner& planner, const Epilogue& epilogue);
// These leave the addend as it is.
OutputRows WriteRowsBesideAddend(Planner& planner, const Epilogue& epilogue);

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_EPILOGUE_H_
