// What the CPU device needs to know of the machine.
#ifndef NNRT_DEVICE_CPU_MACHINE_H_
#define NNRT_DEVICE_CPU_MACHINE_H_

#include <cstdint>
#include <string>

namespace nnrt::cpu {

// The cores that this thread can keep busy: physical cores, limited by the
// affinity mask and the cgroup's quota.
int UsableCores();

// One core's share of its L2 cache.
int64_t L2CacheBytes();

std::string ProcessorName();

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_MACHINE_H_
