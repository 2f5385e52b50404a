// ONNX's tensors and types, as the graph's.
#ifndef NNRT_FRAMEWORKS_IMPORT_ONNX_TENSORS_H_
#define NNRT_FRAMEWORKS_IMPORT_ONNX_TENSORS_H_

#include <optional>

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
class TensorType;
class ValueInfo;
}  // namespace wire

struct UnreadData;

// bfloat16 gives FLOAT32.
absl::StatusOr<DataType> ReadDataType(int64_t code);

// An initializer of a type that DataType lacks. It stands in the graph as its
// bytes, which an operator may keep narrow.
struct Packed {
  // As in TensorProto.DataType.
  enum Type : uint8_t { kBfloat16 = 16, kUint4 = 21, kInt4 = 22 };

  Type type;
  Shape shape;
};

// Nothing for another type. Makes `source` a tensor of UINT16, or of UINT8 with
// two elements in each.
absl::StatusOr<std::optional<Packed>> ReadAsBytes(wire::Tensor& source);

// Takes the data out of `source`, so that weights are not held twice.
absl::StatusOr<Tensor> TakeTensor(wire::Tensor& source,
                                  const UnreadData& unread,
                                  ExternalFiles& external);
bool IsExternal(const wire::Tensor& source);
absl::StatusOr<std::string> ExternalLocation(const wire::Tensor& source);

absl::StatusOr<Tensor> ReadTensorType(const wire::TensorType& type);
absl::StatusOr<Tensor> ReadDeclaration(const wire::ValueInfo& source);

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_IMPORT_ONNX_TENSORS_H_
