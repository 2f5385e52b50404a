// NumPy's .npy files.
#ifndef NNRT_TOOLS_NNRT_IO_NPY_H_
#define NNRT_TOOLS_NNRT_IO_NPY_H_

#include <string>
#include <vector>

#include "graph/tensor.h"

namespace nnrt::cli {

// Reads versions 1 to 3, in any byte order and axis order.
absl::StatusOr<Tensor> DecodeNpy(absl::string_view bytes);

// The file in pieces, which borrow the array's memory.
std::vector<Buffer> EncodeNpy(const TensorView& array);
absl::Status WriteNpy(const TensorView& array, const std::string& path);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_IO_NPY_H_
