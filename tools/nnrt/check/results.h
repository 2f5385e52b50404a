#ifndef NNRT_TOOLS_NNRT_CHECK_RESULTS_H_
#define NNRT_TOOLS_NNRT_CHECK_RESULTS_H_

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace nnrt::cli {

enum class Outcome { kPassed, kFailed, kUnsupported };

inline constexpr Outcome kOutcomes[] = {Outcome::kPassed, Outcome::kFailed,
                                        Outcome::kUnsupported};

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
  // Lines that help to see a failure of the built-in suite again.
  std::vector<std::string> directions;
};

class Tally {
 public:
  void Add(Outcome outcome) { ++counts_[static_cast<int>(outcome)]; }
  size_t Count(Outcome outcome) const {
    return counts_[static_cast<int>(outcome)];
  }

 private:
  std::array<size_t, std::size(kOutcomes)> counts_{};
};

// What the built-in suite found, in the order of its cases.
struct SupportMatrix {
  // By the name of a type, and kDynamicColumn.
  using Columns = std::map<std::string, Tally>;
  static constexpr char kDynamicColumn[] = "dynamic";

  bool in_float16 = false;
  std::vector<std::pair<std::string, Columns>> operators;
  // The other cases: "invalid", "cache".
  std::vector<std::pair<std::string, Tally>> groups;
};

struct CheckReport {
  std::string device;
  std::vector<CaseResult> results;
  std::optional<SupportMatrix> support;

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
