// A model's metadata to and from its message in a .nnrt file.
#ifndef NNRT_FRAMEWORKS_RUNTIME_METADATA_FORMAT_H_
#define NNRT_FRAMEWORKS_RUNTIME_METADATA_FORMAT_H_

#include <memory>

#include "graph/graph.h"

namespace nnrt {

namespace format {
class Metadata;
}  // namespace format

void EncodeMetadata(const Metadata& metadata, format::Metadata& out);
absl::StatusOr<std::shared_ptr<const Metadata>> DecodeMetadata(
    const format::Metadata& in, const Graph& graph);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_METADATA_FORMAT_H_
