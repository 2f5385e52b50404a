// Bounds on any graph, far above what real models need. They keep size
// arithmetic inside int64_t.
#ifndef NNRT_GRAPH_LIMITS_H_
#define NNRT_GRAPH_LIMITS_H_

#include <cstdint>

namespace nnrt {

inline constexpr int kMaxRank = 16;

// Also bounds each dimension, and an empty tensor's other dimensions.
inline constexpr int64_t kMaxElements = int64_t{1} << 36;

// Kernel sizes, strides, dilations, pads and the like: a product of two of
// them, or of one and a dimension, cannot overflow.
inline constexpr int64_t kMaxWindowValue = int64_t{1} << 24;

inline constexpr int kMaxSubgraphDepth = 32;

}  // namespace nnrt

#endif  // NNRT_GRAPH_LIMITS_H_
