#include "graph/cgroup.h"

#include <algorithm>
#include <fstream>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace nnrt {

namespace {

std::string ReadText(const std::string& path) {
  std::string text;
  std::getline(std::ifstream(path), text, '\0');
  return text;
}

// `text` is a limit, perhaps with a unit to divide it by. "max" and -1 mean
// that there is none.
void Tighten(const std::string& text, std::optional<int64_t>& tightest) {
  const std::vector<absl::string_view> words =
      absl::StrSplit(text, absl::ByAnyChar(" \n"), absl::SkipEmpty());
  int64_t limit = 0;
  int64_t unit = 1;
  if (words.empty() || !absl::SimpleAtoi(words[0], &limit) || limit <= 0 ||
      (words.size() > 1 && (!absl::SimpleAtoi(words[1], &unit) || unit <= 0))) {
    return;
  }
  limit = (limit - 1) / unit + 1;
  tightest = std::min(limit, tightest.value_or(limit));
}

}  // namespace

CgroupLimits CgroupLimits::Read(const std::string& mount,
                                const std::string& membership) {
  CgroupLimits limits;
  for (const absl::string_view line : absl::StrSplit(membership, '\n')) {
    // "ID:CONTROLLERS:PATH"; version 2 lists no controllers.
    const std::vector<std::string> fields =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const std::string controllers = "," + fields[1] + ",";
    for (std::string path = fields[2] + "/"; absl::StrContains(path, '/');) {
      path.resize(path.rfind('/'));
      const auto read = [&](const char* root, const char* name) {
        return ReadText(absl::StrCat(mount, root, path, "/", name));
      };
      if (fields[1].empty()) {
        Tighten(read("", "cpu.max"), limits.cores);
        Tighten(read("", "memory.max"), limits.memory_bytes);
      }
      if (absl::StrContains(controllers, ",cpu,")) {
        Tighten(read("/cpu", "cpu.cfs_quota_us") + " " +
                    read("/cpu", "cpu.cfs_period_us"),
                limits.cores);
      }
      if (absl::StrContains(controllers, ",memory,")) {
        Tighten(read("/memory", "memory.limit_in_bytes"), limits.memory_bytes);
      }
    }
  }
  return limits;
}

CgroupLimits CgroupLimits::OfThisProcess() {
  return Read("/sys/fs/cgroup", ReadText("/proc/self/cgroup"));
}

}  // namespace nnrt
