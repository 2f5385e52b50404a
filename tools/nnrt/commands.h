// The subcommands, one to a file. Each prints its result to standard output.
#ifndef NNRT_TOOLS_NNRT_COMMANDS_H_
#define NNRT_TOOLS_NNRT_COMMANDS_H_

#include "graph/status.h"
#include "tools/nnrt/options.h"

namespace nnrt::cli {

absl::Status RunCommand(const Options& options);
absl::Status BenchCommand(const Options& options);
absl::Status BenchLanguageCommand(const Options& options);
absl::Status GenerateCommand(const Options& options);
absl::Status ChatCommand(const Options& options);
absl::Status CompileCommand(const Options& options);
absl::Status InspectCommand(const Options& options);
absl::Status CheckCommand(const Options& options);
absl::Status DevicesCommand(const Options& options);

// A failure that the result has shown already, and that needs no message.
inline absl::Status ReportedFailure() { return absl::AbortedError(""); }

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_COMMANDS_H_
