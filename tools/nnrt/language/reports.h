// The JSON of the commands on language models.
#ifndef NNRT_TOOLS_NNRT_LANGUAGE_REPORTS_H_
#define NNRT_TOOLS_NNRT_LANGUAGE_REPORTS_H_

#include <string>
#include <vector>

#include "tools/nnrt/language/speaker.h"

namespace nnrt::cli {

struct LanguageBench {
  std::string model;
  std::string device;
  int64_t prompt_tokens = 0;
  int64_t context = 0;
  double prompt_tokens_per_second = 0;
  double tokens_per_second = 0;
  double load_ms = 0;
  double first_token_ms = 0;
  int64_t peak_memory_bytes = 0;
};

// Each is one line.
std::string ToJson(const Spoken& spoken);
std::string ToJson(const LanguageBench& bench);
std::string ToJson(const std::vector<language::Message>& messages);

absl::StatusOr<std::vector<language::Message>> MessagesOf(
    const std::string& json);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_LANGUAGE_REPORTS_H_
