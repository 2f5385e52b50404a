#ifndef NNRT_TOOLS_NNRT_CONSOLE_H_
#define NNRT_TOOLS_NNRT_CONSOLE_H_

#include <cstdio>
#include <string>

#include "graph/status.h"

namespace nnrt::cli {

// One line of the result. The caller makes users' text Printable.
template <typename... Parts>
void PrintLine(const Parts&... parts) {
  std::puts(absl::StrCat(parts...).c_str());
}

// A remark for the person, kept apart from the result.
template <typename... Parts>
void Note(const Parts&... parts) {
  std::fflush(stdout);
  std::fprintf(stderr, "nnrt: %s\n", Printable(absl::StrCat(parts...)).c_str());
}

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_CONSOLE_H_
