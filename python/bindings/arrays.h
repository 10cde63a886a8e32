// Passing NumPy arrays in and out. bfloat16 crosses as uint16 bit patterns.
#pragma once

#include <pybind11/pybind11.h>

#include "cinn/runtime/tensor.h"
#include "python/bindings/argument.h"

namespace cinn::python {

// Call once, before anything else here.
void ImportNumpy();

// Contiguous elements in native byte order, and the array that keeps them alive.
struct Array {
  pybind11::object owner;
  void* data;
};

// Reads what NumPy converts, or else a DLPack tensor on the host. Copies it only if it is strided
// or byte-swapped.
Array ReadArray(pybind11::handle value, const Argument& argument);

// An uninitialised array that is fit to be an output of an ExecutionPlan. `skew` is for Allocate.
Array NewArray(const TensorType& type, int64_t skew = 0);

// The tensor may be on a GPU.
pybind11::object CopyToArray(const Tensor& tensor);

// An array that shares the elements of a tensor on the host.
pybind11::object ViewAsArray(const Tensor& tensor);

// A read-only array that shares the elements of a frozen tensor.
pybind11::object ViewAsFrozenArray(const Tensor& tensor);

// The memory of an array from ViewAsFrozenArray, or of a contiguous view of one. Otherwise null.
std::shared_ptr<void> FrozenMemoryOf(pybind11::handle array);

// Fills `tensor`, which may be on a GPU, from an array of its dtype and element count.
void CopyFromArray(pybind11::handle value, std::string_view role, std::string_view name,
                   const Tensor& tensor);

bool IsArray(pybind11::handle value);

// Throws InvalidArgument if cinn has no such dtype.
TensorType TypeOfArray(pybind11::handle array);

// A NumPy scalar as the Python value that it holds. Any other value is returned as it is.
pybind11::object FromNumpyScalar(pybind11::handle value);

}  // namespace cinn::python
