// A run of elementwise functions, done tile by tile, so that what passes from
// one to the next stays in the L1 cache.
#ifndef NNRT_DEVICE_CPU_OPERATORS_FORMULA_H_
#define NNRT_DEVICE_CPU_OPERATORS_FORMULA_H_

#include <vector>

#include "device/cpu/operators/epilogue.h"

namespace nnrt::cpu {

// All its tensors are float32, and have one shape.
class Formula {
 public:
  using Value = int;

  static constexpr int kMostSteps = 12;

  struct Function {
    // It is binary if this has no kernel.
    Activation unary;
    BinaryOp binary = BinaryOp::kAdd;
    Bounds bounds;
  };

  int steps() const { return static_cast<int>(steps_.size()); }

  // Along the last axis that varies, it steps by 0 or 1. A unary function needs
  // the latter.
  Value Operand(Strided tensor);
  Value Apply(const Function& function, Value a, Value b);
  // `tensor` is dense.
  void Store(Value result, Strided tensor);
  // The last result must have been stored.
  void Emit(Planner& planner) &&;

 private:
  struct Step {
    Function function;
    Value a;
    Value b;
    Value y;
  };

  void Run(const Kernels& kernels, const Frame& frame, const MatrixLoop& loop,
           const MatrixLoop::Piece& piece) const;

  // By value. One that is not stored has a null reference.
  std::vector<Strided> places_;
  std::vector<Step> steps_;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_FORMULA_H_
