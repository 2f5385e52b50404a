#ifndef NNRT_DEVICE_CPU_PRIORITY_H_
#define NNRT_DEVICE_CPU_PRIORITY_H_

#include "neural_network_runtime/neural_network_runtime_type.h"

namespace nnrt::cpu {

// Announces a run to the process's other runs for as long as it lives. A run
// with OH_NN_PRIORITY_NONE takes no part.
class PriorityScope {
 public:
  explicit PriorityScope(OH_NN_Priority priority);
  PriorityScope(const PriorityScope&) = delete;
  PriorityScope& operator=(const PriorityScope&) = delete;
  ~PriorityScope();

  bool IsOutranked() const;

  // Called between tasks: pauses while a run of higher priority is going on,
  // but only briefly, so that no run starves.
  void GiveWay() const;

 private:
  OH_NN_Priority priority_;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_PRIORITY_H_
