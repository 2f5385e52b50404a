#include "python/native/interpreter.h"

#include <unistd.h>

#include <exception>

namespace nnrt::python {

namespace {

nb::object ExceptionFor(const absl::Status& status) {
  if (absl::IsResourceExhausted(status)) return nb::borrow(PyExc_MemoryError);
  const nb::module_ errors = nb::module_::import_("nnrt._errors");
  if (absl::IsInvalidArgument(status)) return errors.attr("InvalidError");
  if (absl::IsUnimplemented(status)) return errors.attr("UnsupportedError");
  return errors.attr("Error");
}

}  // namespace

void TakeGil(PyThreadState* state) {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // An interpreter that is ending unwinds its daemon threads from here, which
    // would release Python objects without the lock.
    for (;;) pause();
  }
}

void Check(const absl::Status& status) {
  if (status.ok()) return;
  PyErr_SetString(ExceptionFor(status).ptr(),
                  Printable(status.message()).c_str());
  nb::raise_python_error();
}

absl::Status WithoutGil(absl::FunctionRef<absl::Status()> work) {
  absl::Status status;
  std::exception_ptr thrown;
  PyThreadState* const state = PyEval_SaveThread();
  try {
    status = work();
  } catch (...) {
    thrown = std::current_exception();
  }
  TakeGil(state);
  if (thrown) std::rethrow_exception(thrown);
  return status;
}

}  // namespace nnrt::python
