// Python values as the inputs of Executable::Run, wherever their elements are.
#pragma once

#include <pybind11/pybind11.h>

#include <vector>

#include "cinn/runtime/stream.h"
#include "cinn/runtime/tensor.h"
#include "python/bindings/argument.h"

namespace cinn::python {

// Needs the GIL to be destroyed.
class Inputs {
 public:
  // For a call on `target` and `stream`.
  Inputs(const Target& target, Stream stream) : target_(target), stream_(stream) {}

  void Add(pybind11::handle value, const Argument& argument);

  const std::vector<Tensor>& tensors() const { return tensors_; }

 private:
  Target target_;
  Stream stream_;
  std::vector<Tensor> tensors_;
  std::vector<pybind11::object> host_arrays_;  // The tensors on the host borrow from these.
};

}  // namespace cinn::python
