#include "python/native/interrupt.h"

#include <csignal>
#include <optional>

#include "python/native/interpreter.h"

namespace nnrt::python {

namespace {

uint64_t main_thread = 0;

// Not on the stack: a handler on another thread may still be running when the
// work ends.
std::optional<StopToken> main_stop;
struct sigaction python_action;

void OnInterrupt(int number) {
  python_action.sa_handler(number);
  main_stop->Cancel();
}

// While it lives, SIGINT also cancels main_stop.
class InterruptScope {
 public:
  InterruptScope() {
    main_stop.emplace();
    struct sigaction action {};
    sigaction(SIGINT, nullptr, &action);
    // Ours is still there in a child that was forked during a run.
    active_ = (action.sa_flags & SA_SIGINFO) == 0 &&
              action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN &&
              action.sa_handler != OnInterrupt;
    if (!active_) return;
    python_action = action;
    action.sa_handler = OnInterrupt;
    sigaction(SIGINT, &action, nullptr);
  }
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope() {
    if (active_) sigaction(SIGINT, &python_action, nullptr);
  }

 private:
  bool active_ = false;
};

}  // namespace

void SetMainThread(uint64_t ident) { main_thread = ident; }

absl::Status Interruptibly(
    absl::FunctionRef<absl::Status(const StopToken&)> work) {
  if (PyThread_get_thread_ident() != main_thread) {
    return WithoutGil([&] { return work(StopToken()); });
  }
  for (;;) {
    absl::Status status = WithoutGil([&] {
      const InterruptScope scope;
      return work(*main_stop);
    });
    if (status.ok() || !main_stop->stopped()) return status;
    if (PyErr_CheckSignals() != 0) nb::raise_python_error();
  }
}

}  // namespace nnrt::python
