#include "device/cpu/machine.h"

#include <cpuinfo.h>
#include <sched.h>

#include <algorithm>
#include <set>

#include "graph/cgroup.h"

namespace nnrt::cpu {

namespace {

bool HasCpuInfo() {
  static const bool kInitialized = cpuinfo_initialize();
  return kInitialized;
}

int CoresInAffinityMask() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) != 0) {
    return HasCpuInfo() ? static_cast<int>(cpuinfo_get_cores_count()) : 1;
  }
  // Two threads of one core share its FMA units, so the second adds nothing.
  std::set<const cpuinfo_core*> cores;
  for (uint32_t i = 0; HasCpuInfo() && i < cpuinfo_get_processors_count();
       ++i) {
    const cpuinfo_processor* processor = cpuinfo_get_processor(i);
    if (CPU_ISSET(processor->linux_id, &mask)) cores.insert(processor->core);
  }
  return cores.empty() ? CPU_COUNT(&mask) : static_cast<int>(cores.size());
}

}  // namespace

int UsableCores() {
  static const int64_t kQuota =
      CgroupLimits::OfThisProcess().cores.value_or(CPU_SETSIZE);
  return static_cast<int>(
      std::clamp<int64_t>(CoresInAffinityMask(), 1, kQuota));
}

int64_t L2CacheBytes() {
  constexpr int64_t kLeast = 256 << 10;
  constexpr int64_t kMost = 2 << 20;
  const cpuinfo_cache* cache = HasCpuInfo() ? cpuinfo_get_l2_cache(0) : nullptr;
  if (cache == nullptr) return kLeast;
  const uint32_t threads_per_core = cpuinfo_get_core(0)->processor_count;
  const uint32_t cores =
      std::max(cache->processor_count / std::max(threads_per_core, 1U), 1U);
  return std::clamp<int64_t>(cache->size / cores, kLeast, kMost);
}

std::string ProcessorName() {
  const cpuinfo_package* package =
      HasCpuInfo() ? cpuinfo_get_package(0) : nullptr;
  return package != nullptr && package->name[0] != '\0' ? package->name : "CPU";
}

}  // namespace nnrt::cpu
