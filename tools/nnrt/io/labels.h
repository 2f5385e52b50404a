#ifndef NNRT_TOOLS_NNRT_IO_LABELS_H_
#define NNRT_TOOLS_NNRT_IO_LABELS_H_

#include <string>
#include <vector>

#include "graph/status.h"

namespace nnrt::cli {

// One label per line that is not blank, as an editor or a spreadsheet saves
// them; or those of a config.json.
absl::StatusOr<std::vector<std::string>> DecodeLabels(absl::string_view bytes);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_IO_LABELS_H_
