// Counts the parts of a model file before it is parsed. Parsed, an empty node
// takes a hundred times its two bytes.
#ifndef NNRT_FRAMEWORKS_ONNX_CENSUS_H_
#define NNRT_FRAMEWORKS_ONNX_CENSUS_H_

#include <cstdint>

#include "absl/types/span.h"
#include "graph/buffer.h"

namespace nnrt {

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
absl::Status TakeCensus(const Buffer& model,
                        absl::Span<const PartField> fields);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_ONNX_CENSUS_H_
