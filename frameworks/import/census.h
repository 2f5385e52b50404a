// Counts the parts of a model file before it is parsed. Parsed, an empty node
// takes a hundred times its two bytes.
#ifndef NNRT_FRAMEWORKS_IMPORT_CENSUS_H_
#define NNRT_FRAMEWORKS_IMPORT_CENSUS_H_

#include <cstdint>

#include "absl/types/span.h"
#include "graph/file.h"
#include "graph/limits.h"

namespace nnrt {

// A subgraph is three messages deep, and a graph's declarations a few more.
inline constexpr int kMaxMessageDepth = 3 * kMaxSubgraphDepth + 16;

enum class FilePart : uint8_t {
  kModel,
  kFunction,
  kGraph,
  kNode,
  kAttribute,
  kTensor
};

// Field `number` of the message `parent` holds a `part`.
struct PartField {
  FilePart parent;
  int number;
  FilePart part;
};

// Fails for a protobuf message of under 2 GiB with too many parts, or with
// graphs that nest too deep. What is malformed is left for the parser.
absl::Status TakeCensus(const File& model, absl::Span<const PartField> fields);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_IMPORT_CENSUS_H_
