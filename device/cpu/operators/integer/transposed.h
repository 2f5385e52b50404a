// Transposed convolution of bytes. Each phase is a product into scratch memory,
// which is then copied to its places.
#ifndef NNRT_DEVICE_CPU_OPERATORS_INTEGER_TRANSPOSED_H_
#define NNRT_DEVICE_CPU_OPERATORS_INTEGER_TRANSPOSED_H_

#include <functional>
#include <vector>

#include "device/cpu/operators/integer/product.h"
#include "device/cpu/operators/phases.h"

namespace nnrt::cpu {

// The weights of the phases, one after another.
class PhaseWords {
 public:
  PhaseWords(const OpView& op, const ByteMatrix& weights, Words form);

  const Phases& phases() const { return phases_; }
  const PackedWords& Matrix(int64_t phase) const { return matrices_[phase]; }
  // In words.
  int64_t Offset(int64_t phase) const { return offsets_[phase]; }

  Packing packing() const;

 private:
  Phases phases_;
  std::vector<PackedWords> matrices_;
  std::vector<int64_t> offsets_ = {0};
};

// Gives a task that calls bind(frame) for the operands of the whole node.
Task TransposedTask(Planner& planner, const OpView& op, const PhaseWords& b,
                    Ref output,
                    std::function<IntegerOperands(const Frame&)> bind);

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_INTEGER_TRANSPOSED_H_
