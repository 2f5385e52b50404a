#ifndef NNRT_TOOLS_NNRT_GAUGES_H_
#define NNRT_TOOLS_NNRT_GAUGES_H_

#include <chrono>
#include <cstdint>
#include <fstream>
#include <string>

namespace nnrt::cli {

using Clock = std::chrono::steady_clock;

inline double MillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start)
      .count();
}

// getrusage would report the parent's peak, if that was higher.
inline int64_t PeakMemoryBytes() {
  std::ifstream status("/proc/self/status");
  int64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes * 1024;
}

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_GAUGES_H_
