// cinn.Executable. It is written against CPython's own API, because pybind11's dispatch would cost
// more than the rest of a small call.
#pragma once

#include <pybind11/pybind11.h>

#include <memory>

#include "cinn/graph/program.h"
#include "cinn/runtime/executable.h"

namespace cinn::python {

void BindExecutable(pybind11::module_& module);

// `source` is what it pickles as: a program with its inputs and outputs, which nothing changes.
pybind11::object WrapExecutable(Executable executable, std::shared_ptr<const Program> source,
                                Stream stream = {});

}  // namespace cinn::python
