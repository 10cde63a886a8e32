// Reading other libraries' tensors in place, through DLPack.
#pragma once

#include <pybind11/pybind11.h>

#include <optional>

#include "cinn/runtime/stream.h"
#include "cinn/runtime/tensor.h"
#include "python/bindings/argument.h"

namespace cinn::python {

bool SupportsDlpack(pybind11::handle value);

struct StridedElements {
  std::shared_ptr<void> data;  // Keeps the producer's tensor alive.
  Shape shape;
  std::vector<int64_t> strides;  // In elements; empty if it is contiguous.
};

// For a value that supports DLPack, or a capsule. Throws InvalidArgument unless it is in host
// memory.
StridedElements ImportFromHost(pybind11::handle value, const Argument& argument);

// Empty unless `value` is a tensor on a GPU, which must then be `target`. Later work on `stream`
// waits for its elements. The result may be released without the GIL.
std::optional<Tensor> ImportFromGpu(pybind11::handle value, const Argument& argument,
                                    const Target& target, Stream stream);

}  // namespace cinn::python
