// What the two JSON formats spell alike.
#ifndef NNRT_TOOLS_NNRT_CHECK_CASE_FIELDS_H_
#define NNRT_TOOLS_NNRT_CHECK_CASE_FIELDS_H_

#include "graph/tensor.h"
#include "tools/nnrt/io/jsonc.h"

namespace nnrt::cli {

// "float32", "fp32" or "torch.float32". ONNX's and PyTorch's other types are
// unsupported, and any other word is wrong.
absl::StatusOr<DataType> ReadType(const JsonNode& name);

// A list of extents, within the graph's limits.
absl::StatusOr<Shape> ReadShape(const JsonNode& list);

// Fails unless the type holds the value; only a float may round it.
absl::Status StoreElement(const TensorView& view, int64_t index,
                          long double value);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_CHECK_CASE_FIELDS_H_
