#include "device/cpu/machine.h"

#include <cpuinfo.h>
#include <sched.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "graph/buffer.h"

namespace nnrt::cpu {

namespace {

bool HasCpuInfo() {
  static const bool kInitialized = cpuinfo_initialize();
  return kInitialized;
}

std::string ReadText(const std::string& path) {
  std::string text;
  std::getline(std::ifstream(path), text, '\0');
  return text;
}

// "QUOTA PERIOD"; a quota of "max" or -1 means none.
std::optional<int> ParseQuota(const std::string& text) {
  const std::vector<absl::string_view> words =
      absl::StrSplit(text, absl::ByAnyChar(" \n"), absl::SkipEmpty());
  int64_t quota = 0;
  int64_t period = 0;
  if (words.size() != 2 || !absl::SimpleAtoi(words[0], &quota) ||
      !absl::SimpleAtoi(words[1], &period) || quota <= 0 || period <= 0) {
    return std::nullopt;
  }
  return static_cast<int>(
      std::min<int64_t>(CeilDiv(quota, period), CPU_SETSIZE));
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

std::optional<int> CgroupCores(const std::string& mount,
                               const std::string& membership) {
  std::optional<int> tightest;
  for (const absl::string_view line : absl::StrSplit(membership, '\n')) {
    // "ID:CONTROLLERS:PATH"; version 2 lists no controllers.
    const std::vector<std::string> fields =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const bool unified = fields[1].empty();
    if (!unified &&
        ("," + fields[1] + ",").find(",cpu,") == std::string::npos) {
      continue;
    }
    const std::string root = unified ? mount : mount + "/cpu";
    for (std::string path = fields[2] + "/";
         path.find('/') != std::string::npos;) {
      path.resize(path.rfind('/'));
      const std::string stem = absl::StrCat(root, path, "/cpu.");
      const std::optional<int> cores =
          ParseQuota(unified ? ReadText(stem + "max")
                             : ReadText(stem + "cfs_quota_us") + " " +
                                   ReadText(stem + "cfs_period_us"));
      if (cores) tightest = std::min(*cores, tightest.value_or(*cores));
    }
  }
  return tightest;
}

int UsableCores() {
  static const std::optional<int> kQuota =
      CgroupCores("/sys/fs/cgroup", ReadText("/proc/self/cgroup"));
  return std::max(
      1, std::min(CoresInAffinityMask(), kQuota.value_or(CPU_SETSIZE)));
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
