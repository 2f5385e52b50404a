#ifndef NNRT_DEVICE_PLAN_ARENA_H_
#define NNRT_DEVICE_PLAN_ARENA_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"

namespace nnrt {

// Memory that is in use from step `first` to step `last`.
struct ArenaItem {
  size_t bytes = 0;
  int32_t first = 0;
  int32_t last = 0;
};

struct ArenaLayout {
  std::vector<size_t> offsets;
  size_t bytes = 0;
};

// Places the items, which come by rising `first`, so that two overlap only if
// their steps do not. Offsets are multiples of kAlignment.
ArenaLayout LayOutArena(absl::Span<const ArenaItem> items);

}  // namespace nnrt

#endif  // NNRT_DEVICE_PLAN_ARENA_H_
