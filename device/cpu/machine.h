// What the CPU device needs to know of the machine.
#ifndef NNRT_DEVICE_CPU_MACHINE_H_
#define NNRT_DEVICE_CPU_MACHINE_H_

#include <cstdint>
#include <optional>
#include <string>

namespace nnrt::cpu {

// The cores that this thread can keep busy: physical cores, limited by the
// affinity mask and the cgroup's quota.
int UsableCores();

// The tightest CPU quota, in cores and rounded up, from a process's own cgroup
// to the root. `membership` is the text of /proc/self/cgroup.
std::optional<int> CgroupCores(const std::string& mount,
                               const std::string& membership);

// One core's share of its L2 cache.
int64_t L2CacheBytes();

std::string ProcessorName();

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_MACHINE_H_
