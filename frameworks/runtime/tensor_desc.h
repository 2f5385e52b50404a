#ifndef NNRT_FRAMEWORKS_RUNTIME_TENSOR_DESC_H_
#define NNRT_FRAMEWORKS_RUNTIME_TENSOR_DESC_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/container/inlined_vector.h"
#include "graph/limits.h"
#include "graph/tensor.h"

namespace nnrt {

// An NN_TensorDesc. Apps hold pointers into `name` and `dims`, and may write
// any numbers to `dims`.
struct TensorDesc {
  // Only an executor's descriptors have an unknown rank, or a known rank of 0.
  enum class Rank : uint8_t { kNeverSet, kUnknown, kKnown };

  static TensorDesc Of(const Tensor& tensor);

  // A shape that was never set reads as a scalar.
  Shape shape() const;
  // A dimension that int32_t cannot hold becomes dynamic.
  void set_shape(const Shape& shape);

  // 0 if the rank is unknown or a dimension is below 1.
  absl::StatusOr<size_t> ElementCount() const;
  absl::StatusOr<size_t> ByteSize() const;

  std::string name;
  DataType type = DataType::kUnknown;
  OH_NN_Format format = OH_NN_FORMAT_NONE;
  Rank rank = Rank::kNeverSet;
  absl::InlinedVector<int32_t, kMaxRank> dims;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_TENSOR_DESC_H_
