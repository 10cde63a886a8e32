#include "python/bindings/inputs.h"

#include "cinn/runtime/device.h"
#include "python/bindings/arrays.h"
#include "python/bindings/casters.h"
#include "python/bindings/dlpack_import.h"

namespace cinn::python {
namespace {

namespace py = pybind11;

// A result of cinn's skips DLPack, so that its device still knows which streams use it.
Tensor ReadOwnTensor(const Tensor& tensor, const Argument& argument) {
  if (!argument.Accepts(tensor.dtype()) || !argument.Accepts(tensor.shape())) {
    throw argument.Mismatch(Name(tensor.dtype()), tensor.shape());
  }
  return {argument.type, TensorInternals::Memory(tensor), tensor.target()};
}

}  // namespace

void Inputs::Add(py::handle value, const Argument& argument) {
  if (target_.is_cuda() && !IsArray(value)) {
    const std::optional<Tensor> tensor = py::isinstance<Tensor>(value)
                                             ? ReadOwnTensor(value.cast<const Tensor&>(), argument)
                                             : ImportFromGpu(value, argument, target_, stream_);
    if (tensor) {
      tensors_.push_back(*tensor);
      return;
    }
  }
  Array array = ReadArray(value, argument);
  host_arrays_.push_back(std::move(array.owner));
  tensors_.push_back(Tensor::Borrow(argument.type, array.data));
}

}  // namespace cinn::python
