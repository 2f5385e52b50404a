#ifndef NNRT_DEVICE_GPU_OPERATORS_KERNEL_H_
#define NNRT_DEVICE_GPU_OPERATORS_KERNEL_H_

#include <cstring>
#include <initializer_list>
#include <vector>

#include "device/gpu/operators/tail.h"
#include "ops/nn/window.h"

namespace nnrt::gpu {

// Kernel::Bind refuses tensors whose extents would not fit.
constexpr int32_t Int(int64_t value) { return static_cast<int32_t>(value); }

// For Divide in shaders/operands.glsl.
ivec4 DivisorOf(int64_t extent);
Slide SlideOf(const WindowAxis& axis);

// Rows of a matrix that can be bound at once.
struct MatrixPiece {
  Strided value;
  // Null for a tensor that was not packed.
  const Matrix* form = nullptr;
  int64_t first_row = 0;
  int64_t end_row = 0;

  MatrixArgs Args() const;
};

// For a tensor that the model has packed.
std::vector<MatrixPiece> PiecesOf(Planner& planner, TensorId id);

// Puts one launch together.
class Kernel {
 public:
  // Threads that have nothing in common come in groups of this many.
  static constexpr int kUsualThreads = 128;

  Kernel(Planner& planner, Shader shader, int64_t threads = kUsualThreads);

  // The shader reads or writes rows of that length, four elements at a time,
  // and may shift their addresses by multiples of `shift`.
  void Bind(int slot, const Strided& value, int64_t row, int64_t shift = 0);
  void Bind(const Tail& tail, int64_t row);
  // To slot 2. It sets the first three options.
  void Bind(const MatrixPiece& piece, int64_t row);
  void SetOptions(std::initializer_list<int64_t> options, int first = 0);
  void CheckIndices(int input, int64_t extent);

  // `turns` bounds those of all the loops of one thread.
  template <typename Args>
  void Emit(const Args& args, int64_t groups, double flops, int64_t turns = 0) {
    static_assert(sizeof args <= sizeof Parameters::own);
    std::memcpy(step_.launch.parameters.own.data(), &args, sizeof args);
    Finish(groups, flops, turns);
  }

 private:
  void Finish(int64_t groups, double flops, int64_t turns);

  Planner& planner_;
  Variant variant_;
  Step step_;
};

// What moving an element costs, beside a product's arithmetic.
inline constexpr double kMoveFlops = 32;

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_OPERATORS_KERNEL_H_
