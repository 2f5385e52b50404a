#ifndef NNRT_DEVICE_CPU_OPERATORS_ATTENTION_H_
#define NNRT_DEVICE_CPU_OPERATORS_ATTENTION_H_

#include "device/cpu/planner.h"

namespace nnrt::cpu {

// If this MatMul starts softmax(Q * K * scale + mask) * V, arranges for one
// step to do it all, a few rows at a time, so that the scores never leave the
// cache. Otherwise returns false, having done nothing.
bool FuseAttention(Planner& planner, const OpView& scores);

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_ATTENTION_H_
