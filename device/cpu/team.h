#ifndef NNRT_DEVICE_CPU_TEAM_H_
#define NNRT_DEVICE_CPU_TEAM_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <vector>

#include "device/cpu/workers.h"
#include "graph/buffer.h"

namespace nnrt::cpu {

// Shares loops between a caller and up to size - 1 workers. A worker joins a
// loop only if it is awake in time; the caller never waits for one that has not
// taken an item.
class Team {
 public:
  using Body = absl::FunctionRef<void(int64_t, int)>;

  explicit Team(int size) : shares_(size) {}

  int size() const { return static_cast<int>(shares_.size()); }

  // The caller's two steps in a loop.
  void Open(int64_t items, const Body& body, const StopToken& stop,
            std::chrono::microseconds spin);
  void Finish();

  // A worker's part in loop after loop, as `thread`. Gives false once none has
  // come for a while, and true as soon as `is_called_away`.
  bool Help(int thread, absl::FunctionRef<bool()> is_called_away);

 private:
  // Each thread starts on items of its own, which keeps data in its cache from
  // loop to loop, and then helps with the others'.
  struct alignas(kAlignment) Share {
    std::atomic<int64_t> next = 0;
    int64_t end = 0;
  };

  void Work(int thread);

  std::vector<Share> shares_;
  const Body* body_ = nullptr;
  const StopToken* stop_ = nullptr;
  std::atomic<std::chrono::microseconds> spin_{ThreadSettings().spin};
  // The loop's number, whether it is open, and the workers in it.
  alignas(kAlignment) std::atomic<uint64_t> state_ = 0;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_TEAM_H_
