// Handing a Tensor to other libraries, through DLPack.
#pragma once

#include <pybind11/pybind11.h>

#include <optional>
#include <utility>

#include "cinn/runtime/tensor.h"

namespace cinn::python {

// A device's type and number, or a major and minor version.
using IntPair = std::pair<int64_t, int64_t>;

// `__dlpack_device__` and `__dlpack__`, as the Python array API standard defines them.
IntPair DlpackDevice(const Tensor& tensor);
pybind11::capsule ExportDlpack(const Tensor& tensor, std::optional<int64_t> stream,
                               std::optional<IntPair> max_version, std::optional<IntPair> dl_device,
                               std::optional<bool> copy);

}  // namespace cinn::python
