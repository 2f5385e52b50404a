// NumPy's .npy files.
#ifndef NNRT_TOOLS_NNRT_IO_NPY_H_
#define NNRT_TOOLS_NNRT_IO_NPY_H_

#include <string>

#include "graph/tensor.h"

namespace nnrt::cli {

// Reads versions 1 to 3, in any byte order and axis order.
absl::StatusOr<Tensor> DecodeNpy(absl::string_view bytes);

absl::Status WriteNpy(const TensorView& array, const std::string& path);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_IO_NPY_H_
