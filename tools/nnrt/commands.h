// The subcommands, one to a file. Each prints its result to standard output.
#ifndef NNRT_TOOLS_NNRT_COMMANDS_H_
#define NNRT_TOOLS_NNRT_COMMANDS_H_

#include "graph/status.h"
#include "tools/nnrt/options.h"

namespace nnrt::cli {

absl::Status RunCommand(const Options& options);
absl::Status BenchCommand(const Options& options);
absl::Status CompileCommand(const Options& options);
absl::Status DevicesCommand(const Options& options);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_COMMANDS_H_
