// Runs loops on several threads.
//
// Not pthreadpool: its caller waits for every worker at each loop, so one busy
// core stalls all, and its workers spin for tens of milliseconds when idle.
#ifndef NNRT_DEVICE_CPU_WORKERS_H_
#define NNRT_DEVICE_CPU_WORKERS_H_

#include <chrono>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "device/hal/stop_token.h"
#include "neural_network_runtime/neural_network_runtime_type.h"

namespace nnrt::cpu {

struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

// Part `index` of `count` items cut into `parts` that differ by at most one.
// The larger ones are spread out, so that threads' runs of parts are alike too.
constexpr Range Part(int64_t count, int64_t parts, int64_t index) {
  const auto start = [&](int64_t i) {
    return i * (count / parts) + (i * (count % parts) + parts - 1) / parts;
  };
  return {start(index), start(index + 1)};
}

struct ThreadSettings {
  int count = 1;
  // How long an idle worker stays awake. Waking one costs tens of microseconds.
  std::chrono::microseconds spin{500};
};

class PooledTeam;

// The threads of one run. They are borrowed from the process's pool at the
// first loop that needs them, so idle executors hold none, and an executor made
// before a fork works in the child.
class Workers {
 public:
  Workers(ThreadSettings settings, const StopToken& stop,
          OH_NN_Priority priority = OH_NN_PRIORITY_NONE)
      : settings_(settings), stop_(stop), priority_(priority) {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  // Calls body(item, thread) for each item, unless the run is stopped first.
  // Calls at the same time differ in `thread`, which is below the count.
  void ForEach(int64_t items, absl::FunctionRef<void(int64_t, int)> body);

  // Calls body(range, thread) for parts of `count` items, in as many parts as
  // pays. `item_cost` is in multiply-adds at the speed of a matrix product.
  void ForRanges(int64_t count, int64_t item_cost,
                 absl::FunctionRef<void(Range, int)> body);

  // The number of parts that work of this total cost is worth cutting into.
  // Spare ones let a fast thread take over from a slow one.
  int64_t PartsFor(double cost, int64_t per_thread = 4) const;

 private:
  ThreadSettings settings_;
  const StopToken& stop_;
  OH_NN_Priority priority_;
  PooledTeam* team_ = nullptr;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_WORKERS_H_
