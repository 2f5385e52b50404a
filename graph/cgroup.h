// Linux bounds a process by its own cgroup and by each one above that.
#ifndef NNRT_GRAPH_CGROUP_H_
#define NNRT_GRAPH_CGROUP_H_

#include <cstdint>
#include <optional>
#include <string>

namespace nnrt {

// The tightest limits on the way from a process's own cgroup to the root.
struct CgroupLimits {
  // `membership` is the text of /proc/self/cgroup.
  static CgroupLimits Read(const std::string& mount,
                           const std::string& membership);
  static CgroupLimits OfThisProcess();

  // The CPU quota, rounded up.
  std::optional<int64_t> cores;
  std::optional<int64_t> memory_bytes;
};

}  // namespace nnrt

#endif  // NNRT_GRAPH_CGROUP_H_
