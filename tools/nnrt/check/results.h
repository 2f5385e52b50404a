#ifndef NNRT_TOOLS_NNRT_CHECK_RESULTS_H_
#define NNRT_TOOLS_NNRT_CHECK_RESULTS_H_

#include <algorithm>
#include <string>
#include <vector>

namespace nnrt::cli {

enum class Outcome { kPassed, kFailed, kUnsupported };

inline const char* OutcomeName(Outcome outcome) {
  constexpr const char* kNames[] = {"passed", "failed", "unsupported"};
  return kNames[static_cast<int>(outcome)];
}

struct CaseResult {
  std::string path;
  std::string name;
  Outcome outcome = Outcome::kFailed;
  // What was compared, or what is wrong or missing.
  std::string message;
  double seconds = 0;
};

struct CheckReport {
  std::string device;
  std::vector<CaseResult> results;

  size_t Count(Outcome outcome) const {
    return std::count_if(
        results.begin(), results.end(),
        [&](const CaseResult& result) { return result.outcome == outcome; });
  }
};

// One suite, in which each file is a class and unsupported cases are skipped.
std::string ToJunit(const CheckReport& report);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_CHECK_RESULTS_H_
