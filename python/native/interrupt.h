// Signals during a run. Python's own handler only sets a flag, which nothing
// would read until the call returns.
#ifndef NNRT_PYTHON_NATIVE_INTERRUPT_H_
#define NNRT_PYTHON_NATIVE_INTERRUPT_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "device/hal/stop_token.h"
#include "python/native/interpreter.h"

namespace nnrt::python {

// Names the thread on which Python handles signals, by its `ident`.
void SetMainThread(uint64_t ident);

// WithoutGil. Now and then the thread looks up from `work`: the main thread
// runs the handlers of signals, and any calls `check` unless that is None. An
// exception from either stops `work`, and is raised.
absl::Status Interruptibly(
    nb::handle check, absl::FunctionRef<absl::Status(const StopToken&)> work);

}  // namespace nnrt::python

#endif  // NNRT_PYTHON_NATIVE_INTERRUPT_H_
