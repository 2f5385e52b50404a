#include "tools/nnrt/io/report_file.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "absl/strings/ascii.h"

namespace nnrt::cli {

absl::Status WriteReport(const std::string& path, absl::string_view text) {
  std::ofstream file(path, std::ios::binary);
  file.write(text.data(), std::ssize(text));
  file.close();
  if (file) return absl::OkStatus();
  const char* cause = std::strerror(errno);
  return InvalidError("cannot write ", Quoted(path), ": ", cause);
}

absl::Status CheckDistinct(const std::string& output,
                           const std::string& input) {
  std::error_code error;
  if (!std::filesystem::equivalent(output, input, error)) {
    return absl::OkStatus();
  }
  return InvalidError("the output ", Quoted(output), " would replace an input");
}

std::string SafeFileName(absl::string_view text) {
  std::string name(text);
  std::replace_if(
      name.begin(), name.end(), [](char c) { return !absl::ascii_isalnum(c); },
      '_');
  return name;
}

}  // namespace nnrt::cli
