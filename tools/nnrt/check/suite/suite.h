// The cases of `nnrt check` with no paths.
#ifndef NNRT_TOOLS_NNRT_CHECK_SUITE_SUITE_H_
#define NNRT_TOOLS_NNRT_CHECK_SUITE_SUITE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tools/nnrt/check/suite/probes.h"

namespace nnrt::cli::suite {

struct SuiteCase {
  // "operators/Conv2D", "cache".
  std::string path;
  std::string name;
  Probe probe = nullptr;
  // The first that the device supports decides the case.
  std::vector<Recipe> recipes;
};

struct Suite {
  // What the recipes point to.
  std::vector<Sample> samples;
  std::vector<Sample> chain_samples;
  std::vector<Sample> state_samples;
  std::vector<SuiteCase> cases;
};

// The same cases for every device. It looks at none.
absl::StatusOr<std::unique_ptr<Suite>> MakeSuite();

// Makes the recipe's specimen, and puts it to the case's probe.
Verdict Attempt(const SuiteCase& source, const Recipe& recipe,
                const Trial& trial);

}  // namespace nnrt::cli::suite

#endif  // NNRT_TOOLS_NNRT_CHECK_SUITE_SUITE_H_
