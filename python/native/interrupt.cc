#include "python/native/interrupt.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>

namespace nnrt::python {

namespace {

using Clock = StopToken::Clock;

uint64_t main_thread = 0;

// It is read before each step of a run, and this clock is several times
// cheaper.
std::chrono::nanoseconds RoughTime() {
  timespec now = {};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) +
         std::chrono::nanoseconds(now.tv_nsec);
}

class Lookout {
 public:
  explicit Lookout(nb::handle check) : check_(check) {}

  bool has_raised() const {
    return has_raised_.load(std::memory_order_relaxed);
  }

  // Any of the run's threads may ask.
  static bool ShouldStop(void* context) {
    auto& self = *static_cast<Lookout*>(context);
    if (PyThread_get_thread_ident() == self.thread_ && !self.has_raised() &&
        RoughTime() >= self.next_) {
      self.Look();
    }
    return self.has_raised();
  }

 private:
  static constexpr std::chrono::milliseconds kInterval{50};
  static constexpr std::chrono::seconds kLongestInterval{1};

  void Look() {
    const Clock::time_point start = Clock::now();
    TakeGil(state_);
    // Other threads may keep the GIL for long, and the run must not suffer.
    const Clock::duration waited = Clock::now() - start;
    bool raised = PyErr_CheckSignals() != 0;
    if (!raised && !check_.is_none()) {
      raised = !nb::steal(PyObject_CallNoArgs(check_.ptr())).is_valid();
    }
    PyEval_SaveThread();
    has_raised_ = raised;
    next_ = RoughTime() + std::clamp<Clock::duration>(100 * waited, kInterval,
                                                      kLongestInterval);
  }

  const nb::handle check_;
  const uint64_t thread_ = PyThread_get_thread_ident();
  PyThreadState* const state_ = PyThreadState_Get();
  std::chrono::nanoseconds next_ = RoughTime() + kInterval;
  std::atomic<bool> has_raised_ = false;
};

}  // namespace

void SetMainThread(uint64_t ident) { main_thread = ident; }

absl::Status Interruptibly(
    nb::handle check, absl::FunctionRef<absl::Status(const StopToken&)> work) {
  if (check.is_none() && PyThread_get_thread_ident() != main_thread) {
    return WithoutGil([&] { return work(StopToken()); });
  }
  Lookout lookout(check);
  absl::Status status = WithoutGil(
      [&] { return work(StopToken(Lookout::ShouldStop, &lookout)); });
  if (lookout.has_raised()) nb::raise_python_error();
  return status;
}

}  // namespace nnrt::python
