#include "device/hal/log.h"

#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"

namespace nnrt {

namespace {

constexpr const char* kLevelNames[] = {"error", "warning", "info"};

struct Sink {
  // Recursive, because the callback may call the API.
  std::recursive_mutex mutex;
  NNRT_LogCallback callback = nullptr;
  void* user_data = nullptr;
  bool in_callback = false;
};

constinit Sink sink;

// A thread that was in the callback does not go on in a forked child.
[[maybe_unused]] const int kFreeAtFork = pthread_atfork(nullptr, nullptr, [] {
  std::construct_at(&sink.mutex);
  sink.in_callback = false;
});

// How many levels NNRT_LOG prints.
int PrintedLevels() {
  const absl::string_view value =
      absl::NullSafeStringView(std::getenv("NNRT_LOG"));
  if (value.empty() || value == "0") return 0;
  int levels = 0;
  for (const char* name : kLevelNames) {
    ++levels;
    if (absl::EqualsIgnoreCase(value, name)) break;
  }
  return levels;
}

}  // namespace

void SetLogCallback(NNRT_LogCallback callback, void* user_data) {
  const std::lock_guard lock(sink.mutex);
  sink.callback = callback;
  sink.user_data = user_data;
}

void LogMessage(NNRT_LogLevel level, const char* message) {
  if (level < PrintedLevels()) {
    std::fprintf(stderr, "nnrt %s: %s\n", kLevelNames[level], message);
  }
  const std::lock_guard lock(sink.mutex);
  // A call that fails inside the callback must not start it again.
  if (sink.callback == nullptr || std::exchange(sink.in_callback, true)) return;
  const absl::Cleanup leave = [] { sink.in_callback = false; };
  sink.callback(sink.user_data, level, message);
}

}  // namespace nnrt
