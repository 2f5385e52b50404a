#ifndef NNRT_TOOLS_NNRT_IO_REPORT_FILE_H_
#define NNRT_TOOLS_NNRT_IO_REPORT_FILE_H_

#include <string>

#include "graph/status.h"

namespace nnrt::cli {

// Writes in place, so that `path` may be a pipe or a device.
absl::Status WriteReport(const std::string& path, absl::string_view text);

// Fails as WriteReport would, but leaves what the file holds.
absl::Status CheckWritable(const std::string& path);

// Fails if writing to `output` would destroy a file that the command has read.
absl::Status CheckSparesInputs(const std::string& output);

// `text` with '_' for all but ASCII letters and digits.
std::string SafeFileName(absl::string_view text);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_IO_REPORT_FILE_H_
