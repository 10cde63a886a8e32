// The parts of cinn._core. Each needs the classes of those above it.
#pragma once

#include <pybind11/pybind11.h>

namespace cinn::python {

void BindTarget(pybind11::module_& module);
void BindTensor(pybind11::module_& module);
void BindVariable(pybind11::module_& module);
void BindProgram(pybind11::module_& module);
void BindNetBuilder(pybind11::module_& module);
void BindComputation(pybind11::module_& module);

}  // namespace cinn::python
