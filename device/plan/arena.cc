#include "device/plan/arena.h"

#include <iterator>
#include <map>
#include <queue>
#include <set>
#include <utility>

#include "graph/buffer.h"

namespace nnrt {

namespace {

// Best fit, with neighbouring gaps joined.
class Gaps {
 public:
  size_t Take(size_t bytes) {
    if (const auto fit = by_size_.lower_bound({bytes, 0});
        fit != by_size_.end()) {
      const auto [size, offset] = *fit;
      Remove(offset);
      if (size > bytes) Add(offset + bytes, size - bytes);
      return offset;
    }
    size_t offset = top_;
    if (const auto last = by_offset_.rbegin();
        last != by_offset_.rend() && last->first + last->second == top_) {
      offset = last->first;
      Remove(offset);
    }
    top_ = offset + bytes;
    return offset;
  }

  void Give(size_t offset, size_t bytes) {
    if (by_offset_.contains(offset + bytes)) bytes += Remove(offset + bytes);
    if (const auto after = by_offset_.lower_bound(offset);
        after != by_offset_.begin()) {
      if (const auto [start, size] = *std::prev(after);
          start + size == offset) {
        offset = start;
        bytes += Remove(start);
      }
    }
    Add(offset, bytes);
  }

  size_t top() const { return top_; }

 private:
  void Add(size_t offset, size_t bytes) {
    by_offset_.emplace(offset, bytes);
    by_size_.emplace(bytes, offset);
  }
  size_t Remove(size_t offset) {
    const size_t bytes = by_offset_.extract(offset).mapped();
    by_size_.erase({bytes, offset});
    return bytes;
  }

  std::map<size_t, size_t> by_offset_;
  std::set<std::pair<size_t, size_t>> by_size_;
  size_t top_ = 0;
};

}  // namespace

ArenaLayout LayOutArena(absl::Span<const ArenaItem> items) {
  ArenaLayout layout = {.offsets = std::vector<size_t>(items.size())};
  const auto size_of = [&](size_t i) {
    return RoundUp(items[i].bytes, kAlignment);
  };
  using Ending = std::pair<int32_t, size_t>;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> in_use;
  Gaps gaps;
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i].bytes == 0) continue;
    for (; !in_use.empty() && in_use.top().first < items[i].first;
         in_use.pop()) {
      gaps.Give(layout.offsets[in_use.top().second],
                size_of(in_use.top().second));
    }
    layout.offsets[i] = gaps.Take(size_of(i));
    in_use.emplace(items[i].last, i);
  }
  layout.bytes = gaps.top();
  return layout;
}

}  // namespace nnrt
