#include "graph/system_limits.h"

#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <optional>

#include "absl/strings/numbers.h"
#include "graph/cgroup.h"
#include "graph/status.h"

namespace nnrt {

namespace {

constexpr char kSetting[] = "NNRT_MEMORY_LIMIT_MB";
constexpr int kMebibyteShift = 20;
constexpr uint64_t kUnlimited = std::numeric_limits<int64_t>::max();

std::atomic<uint64_t> claimed = 0;

uint64_t MachineMemory() {
  struct sysinfo machine {};
  if (sysinfo(&machine) != 0) return kUnlimited;
  const uint64_t unit = machine.mem_unit;
  return std::min<uint64_t>(
             machine.totalram * unit,
             CgroupLimits::OfThisProcess().memory_bytes.value_or(kUnlimited)) +
         machine.totalswap * unit;
}

// None if the setting is malformed.
std::optional<uint64_t> ReadLimit() {
  const char* text = std::getenv(kSetting);
  if (text == nullptr || *text == '\0') return MachineMemory();
  uint32_t mebibytes = 0;
  if (!absl::SimpleAtoi(text, &mebibytes)) return std::nullopt;
  return uint64_t{mebibytes} << kMebibyteShift;
}

}  // namespace

absl::Status ClaimMemory(size_t bytes) {
  static const std::optional<uint64_t> kLimit = ReadLimit();
  if (!kLimit) {
    return absl::ResourceExhaustedError(
        absl::StrCat(kSetting, " must be a whole number of MiB"));
  }
  uint64_t held = claimed.load(std::memory_order_relaxed);
  while (bytes <= *kLimit - held) {
    if (claimed.compare_exchange_weak(held, held + bytes,
                                      std::memory_order_relaxed)) {
      return absl::OkStatus();
    }
  }
  return absl::ResourceExhaustedError(absl::StrCat(
      "out of memory: cannot allocate ", bytes, " bytes beside the ", held,
      " in use; the limit is ", *kLimit >> kMebibyteShift, " MiB (", kSetting,
      ", or the machine's memory)"));
}

void ReturnMemory(size_t bytes) {
  claimed.fetch_sub(bytes, std::memory_order_relaxed);
}

bool MayGrowFileTo(size_t bytes) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes <= limit.rlim_cur) {
    return true;
  }
  errno = EFBIG;
  return false;
}

}  // namespace nnrt
