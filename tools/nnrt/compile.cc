#include <filesystem>
#include <utility>

#include "frameworks/runtime/model_file.h"
#include "tools/nnrt/commands.h"
#include "tools/nnrt/console.h"
#include "tools/nnrt/io/report_file.h"
#include "tools/nnrt/json.h"

namespace nnrt::cli {

absl::Status CompileCommand(const Options& options) {
  const std::string& source = options.model.files.front();
  const std::string& target = options.compiled_path;
  // Compiling proves that the saved graph runs on the device.
  Graph portable;
  NNRT_ASSIGN_OR_RETURN(const Session session,
                        OpenSession(options.model, &portable));
  if (session.is_built_in()) {
    return InvalidError(Quoted(source), " is an input, not a model");
  }
  NNRT_RETURN_IF_ERROR(CheckSparesInputs(target));
  NNRT_RETURN_IF_ERROR(SaveModelFile(std::move(portable), target));

  std::error_code error;
  const CompileReport report = {target,
                                std::filesystem::file_size(target, error)};
  PrintLine(options.json ? ToJson(session, report)
                         : absl::StrCat("wrote ", Printable(target), " (",
                                        report.bytes, " bytes)"));
  return absl::OkStatus();
}

}  // namespace nnrt::cli
