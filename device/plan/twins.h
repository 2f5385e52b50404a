// Stages that differ only in their tensors' numbers, as the attention of a
// decoder's layers does. One plan serves them all.
#ifndef NNRT_DEVICE_PLAN_TWINS_H_
#define NNRT_DEVICE_PLAN_TWINS_H_

#include <algorithm>
#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

#include "absl/types/span.h"
#include "graph/graph.h"

namespace nnrt {

struct GraphIndex;

// From one stage's tensors to those that play their parts in a twin.
struct Renaming {
  TensorId operator()(TensorId id) const {
    const auto found = std::ranges::find(from, id);
    return found == from.end() ? id : to[found - from.begin()];
  }

  absl::Span<const TensorId> from;
  absl::Span<const TensorId> to;
};

// Stages go by the position of their first node.
class Twins {
 public:
  Twins() = default;
  Twins(const GraphIndex& index, absl::Span<const std::string> tags);

  // It may be the stage itself.
  size_t FirstLike(size_t stage) const;
  Renaming Between(size_t from, size_t to) const;

 private:
  struct Twin {
    size_t first;
    // In the order in which its nodes name them.
    std::vector<TensorId> tensors;
  };

  std::unordered_map<size_t, Twin> stages_;
};

}  // namespace nnrt

#endif  // NNRT_DEVICE_PLAN_TWINS_H_
