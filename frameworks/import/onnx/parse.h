#ifndef NNRT_FRAMEWORKS_IMPORT_ONNX_PARSE_H_
#define NNRT_FRAMEWORKS_IMPORT_ONNX_PARSE_H_

#include <unordered_map>

#include "frameworks/import/onnx/tensors.h"
#include "graph/file.h"

namespace nnrt::onnx {

// Where the `raw_data` of large initializers lies. Read from there, it is
// copied once, and to huge pages; protobuf would copy it twice.
struct UnreadData {
  struct Place {
    size_t offset;
    size_t size;
  };

  File file;
  std::unordered_map<const wire::Tensor*, Place> places;
};

// Fails unless `file` is a model with a graph. Gives what `model` lacks.
absl::StatusOr<UnreadData> Parse(const File& file, wire::Model& model);

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_IMPORT_ONNX_PARSE_H_
