#ifndef NNRT_TOOLS_NNRT_IO_TEXT_H_
#define NNRT_TOOLS_NNRT_IO_TEXT_H_

#include <string>
#include <vector>

#include "graph/status.h"

namespace nnrt::cli {

// A text file as UTF-8 with "\n" line ends. Drops a byte order mark, and
// converts UTF-16 and UTF-32 by theirs.
absl::StatusOr<std::string> DecodeText(absl::string_view bytes);

// One label per line that is not blank, as an editor or a spreadsheet saves
// them.
absl::StatusOr<std::vector<std::string>> DecodeLabels(absl::string_view bytes);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_IO_TEXT_H_
