#include "python/native/interrupt.h"

#include <algorithm>
#include <atomic>
#include <chrono>

namespace nnrt::python {

namespace {

using Clock = StopToken::Clock;

uint64_t main_thread = 0;

class Lookout {
 public:
  explicit Lookout(nb::handle check) : check_(check) {}

  bool has_raised() const {
    return has_raised_.load(std::memory_order_relaxed);
  }

  // Any of the run's threads may ask.
  static bool ShouldStop(void* context) {
    auto& self = *static_cast<Lookout*>(context);
    if (PyThread_get_thread_ident() == self.thread_ && !self.has_raised()) {
      if (const Clock::time_point now = Clock::now(); now >= self.next_) {
        self.Look(now);
      }
    }
    return self.has_raised();
  }

 private:
  static constexpr std::chrono::milliseconds kInterval{50};
  static constexpr std::chrono::seconds kLongestInterval{1};

  void Look(Clock::time_point start) {
    TakeGil(state_);
    // Other threads may keep the GIL for long, and the run must not suffer.
    const Clock::duration waited = Clock::now() - start;
    bool raised = PyErr_CheckSignals() != 0;
    if (!raised && !check_.is_none()) {
      raised = !nb::steal(PyObject_CallNoArgs(check_.ptr())).is_valid();
    }
    PyEval_SaveThread();
    has_raised_ = raised;
    next_ = Clock::now() + std::clamp<Clock::duration>(100 * waited, kInterval,
                                                       kLongestInterval);
  }

  const nb::handle check_;
  const uint64_t thread_ = PyThread_get_thread_ident();
  PyThreadState* const state_ = PyThreadState_Get();
  Clock::time_point next_ = Clock::now() + kInterval;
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
