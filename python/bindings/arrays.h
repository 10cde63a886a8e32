// Passing NumPy arrays in and out. bfloat16 crosses as uint16 bit patterns.
#pragma once

#include <pybind11/pybind11.h>

#include <string_view>

#include "cinn/runtime/tensor.h"

namespace cinn::python {

// Call once, before anything else here.
void ImportNumpy();

// Contiguous elements in native byte order, and the array that keeps them alive.
struct Array {
  pybind11::object owner;
  void* data;
};

enum class ShapeRule : uint8_t { kExact, kSameElementCount };

// Checks `value` against `type`, and copies it only if it is strided or byte-swapped. An error
// calls it `role` and `name`, as in "input 'x'".
Array ReadArray(pybind11::handle value, const TensorType& type, ShapeRule rule,
                std::string_view role, std::string_view name);

// An uninitialised array that is fit to be an output of an ExecutionPlan.
Array NewArray(const TensorType& type);

pybind11::object CopyToArray(const Tensor& tensor);

// Fills `tensor` from an array of its dtype and element count.
void CopyFromArray(pybind11::handle value, std::string_view role, std::string_view name,
                   const Tensor& tensor);

bool IsArray(pybind11::handle value);

// Throws InvalidArgument if cinn has no such dtype.
TensorType TypeOfArray(pybind11::handle array);

// A NumPy scalar as the Python value that it holds. Any other value is returned as it is.
pybind11::object FromNumpyScalar(pybind11::handle value);

}  // namespace cinn::python
