#ifndef NNRT_GRAPH_HIGH_WATER_H_
#define NNRT_GRAPH_HIGH_WATER_H_

#include <algorithm>
#include <cstddef>

namespace nnrt {

// Tells the keeper of memory that lasts from run to run when to give it back:
// once runs have been far smaller for a while.
class HighWater {
 public:
  // Call it once for each run.
  bool ShouldRelease(size_t needed) {
    if (released_ && needed / kFarSmaller > peak_) {
      // Sizes come and go, so it waits longer next time.
      patience_ = std::min(2 * patience_, kMostPatience);
      released_ = false;
    }
    peak_ = std::max(peak_, needed);
    const bool slack = peak_ >= kLeastBytes && needed < peak_ / kFarSmaller;
    small_runs_ = slack ? small_runs_ + 1 : 0;
    if (small_runs_ < patience_) return false;
    peak_ = needed;
    small_runs_ = 0;
    return released_ = true;
  }

 private:
  static constexpr size_t kLeastBytes = size_t{4} << 20;
  static constexpr size_t kFarSmaller = 4;
  static constexpr int kMostPatience = 32;

  size_t peak_ = 0;
  int small_runs_ = 0;
  int patience_ = 2;
  bool released_ = false;
};

}  // namespace nnrt

#endif  // NNRT_GRAPH_HIGH_WATER_H_
