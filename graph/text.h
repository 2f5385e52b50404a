#ifndef NNRT_GRAPH_TEXT_H_
#define NNRT_GRAPH_TEXT_H_

#include <string>

#include "graph/status.h"

namespace nnrt {

// A user's text file as UTF-8 with "\n" line ends. Drops a byte order mark, and
// converts UTF-16 and UTF-32 by theirs.
absl::StatusOr<std::string> DecodeText(absl::string_view bytes);

}  // namespace nnrt

#endif  // NNRT_GRAPH_TEXT_H_
