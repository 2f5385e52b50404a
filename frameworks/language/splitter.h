#ifndef NNRT_FRAMEWORKS_LANGUAGE_SPLITTER_H_
#define NNRT_FRAMEWORKS_LANGUAGE_SPLITTER_H_

#include <memory>
#include <string>
#include <vector>

#include "graph/status.h"

struct pcre2_real_code_8;

namespace nnrt::language {

// Cuts text around the matches of a regular expression.
class Splitter {
 public:
  static absl::StatusOr<Splitter> Compile(const std::string& pattern);

  // Replaces each piece, which is UTF-8, by its matches and what lies between.
  absl::Status Split(std::vector<absl::string_view>& pieces) const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_SPLITTER_H_
