// What every binding needs of the interpreter: exceptions, and its lock.
#ifndef NNRT_PYTHON_NATIVE_INTERPRETER_H_
#define NNRT_PYTHON_NATIVE_INTERPRETER_H_

#include <nanobind/nanobind.h>

#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "graph/status.h"

namespace nnrt::python {

namespace nb = nanobind;

// Raises the exception that suits `status`, unless it is OK.
void Check(const absl::Status& status);

template <typename T>
T Check(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

// Lets other threads run during `work`, which must not touch a Python object.
absl::Status WithoutGil(absl::FunctionRef<absl::Status()> work);

// For `work` that must call Python after all.
void TakeGil(PyThreadState* state);

// Names and paths cross as bytes, since they need not be UTF-8.
inline std::string ToString(const nb::bytes& bytes) {
  return {bytes.c_str(), bytes.size()};
}
inline nb::bytes ToBytes(absl::string_view text) {
  return nb::bytes(text.data(), text.size());
}

}  // namespace nnrt::python

#endif  // NNRT_PYTHON_NATIVE_INTERPRETER_H_
