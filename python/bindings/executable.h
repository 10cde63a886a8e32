// cinn.Executable. It is written against CPython's own API, because pybind11's dispatch would cost
// more than the rest of a small call.
#pragma once

#include <pybind11/pybind11.h>

#include "cinn/runtime/executable.h"

namespace cinn::python {

void BindExecutable(pybind11::module_& module);

pybind11::object WrapExecutable(Executable executable, Stream stream = {});

}  // namespace cinn::python
