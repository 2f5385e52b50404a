// ONNX's tensors and types, as the graph's.
#ifndef NNRT_FRAMEWORKS_IMPORT_ONNX_TENSORS_H_
#define NNRT_FRAMEWORKS_IMPORT_ONNX_TENSORS_H_

#include "frameworks/import/external_files.h"
#include "graph/tensor.h"

namespace nnrt::onnx {

namespace wire {
class Attribute;
class Function;
class Graph;
class Model;
class Node;
class Tensor;
class ValueInfo;
}  // namespace wire

struct UnreadData;

absl::StatusOr<DataType> ReadDataType(int64_t code);

// Takes the data out of `source`, so that weights are not held twice.
absl::StatusOr<Tensor> TakeTensor(wire::Tensor& source,
                                  const UnreadData& unread,
                                  ExternalFiles& external);
bool IsExternal(const wire::Tensor& source);
absl::StatusOr<std::string> ExternalLocation(const wire::Tensor& source);

absl::StatusOr<Tensor> ReadDeclaration(const wire::ValueInfo& source);

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_IMPORT_ONNX_TENSORS_H_
