#ifndef NNRT_PYTHON_NATIVE_LANGUAGE_H_
#define NNRT_PYTHON_NATIVE_LANGUAGE_H_

#include "python/native/interpreter.h"

namespace nnrt::python {

void BindLanguage(nb::module_& module);

}  // namespace nnrt::python

#endif  // NNRT_PYTHON_NATIVE_LANGUAGE_H_
