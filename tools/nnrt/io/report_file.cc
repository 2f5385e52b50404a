#include "tools/nnrt/io/report_file.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "absl/strings/ascii.h"
#include "graph/file.h"

namespace nnrt::cli {

namespace {

absl::Status Write(const std::string& path, absl::string_view text,
                   std::ios::openmode mode) {
  NNRT_RETURN_IF_ERROR(CheckSparesInputs(path));
  std::ofstream file(path, std::ios::binary | mode);
  file.write(text.data(), std::ssize(text));
  file.close();
  if (file) return absl::OkStatus();
  const char* cause = std::strerror(errno);
  return InvalidError("cannot write ", Quoted(path), ": ", cause);
}

}  // namespace

absl::Status WriteReport(const std::string& path, absl::string_view text) {
  return Write(path, text, std::ios::trunc);
}

absl::Status CheckWritable(const std::string& path) {
  return Write(path, "", std::ios::app);
}

absl::Status CheckSparesInputs(const std::string& output) {
  const ReadLog* log = ReadLog::Current();
  return log != nullptr ? CheckSpares(output, log->files()) : absl::OkStatus();
}

std::string SafeFileName(absl::string_view text) {
  std::string name(text);
  std::replace_if(
      name.begin(), name.end(), [](char c) { return !absl::ascii_isalnum(c); },
      '_');
  return name;
}

}  // namespace nnrt::cli
