// Ctrl-C during a run. Python's own handler only sets a flag, which nothing
// reads until the call returns.
#ifndef NNRT_PYTHON_NATIVE_INTERRUPT_H_
#define NNRT_PYTHON_NATIVE_INTERRUPT_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "device/hal/stop_token.h"

namespace nnrt::python {

// Names the thread on which Python handles signals, by its `ident`.
void SetMainThread(uint64_t ident);

// WithoutGil. On the main thread SIGINT stops `work`, and Python's handler
// runs; if that raises nothing, `work` starts again.
absl::Status Interruptibly(
    absl::FunctionRef<absl::Status(const StopToken&)> work);

}  // namespace nnrt::python

#endif  // NNRT_PYTHON_NATIVE_INTERRUPT_H_
