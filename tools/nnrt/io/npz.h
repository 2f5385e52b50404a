// NumPy's .npz files: ZIP archives of .npy files, stored or deflated.
#ifndef NNRT_TOOLS_NNRT_IO_NPZ_H_
#define NNRT_TOOLS_NNRT_IO_NPZ_H_

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "graph/tensor.h"

namespace nnrt::cli {

// Whether it is a ZIP archive whose first file is a .npy file.
bool IsNpz(absl::string_view bytes);

// The arrays' names, in the archive's order.
absl::StatusOr<std::vector<std::string>> ListNpz(absl::string_view bytes);

// The .npy file of the first array with this name.
absl::StatusOr<Buffer> ExtractNpz(absl::string_view bytes,
                                  absl::string_view name);

// A file of any ZIP archive, which may follow other bytes.
absl::StatusOr<Buffer> ExtractZipped(absl::string_view bytes,
                                     absl::string_view name,
                                     absl::string_view extension = "");

using NamedArrays = std::vector<std::pair<std::string, TensorView>>;
absl::StatusOr<std::string> EncodeNpz(const NamedArrays& arrays);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_IO_NPZ_H_
