// Reading dtypes, numbers and constants from Python values.
#pragma once

#include <pybind11/pybind11.h>

#include <optional>

#include "cinn/runtime/tensor.h"

namespace cinn::python {

// Empty unless `value` is a str or a cinn.Type. Throws if it is one, and names no dtype.
std::optional<DType> ReadDType(pybind11::handle value);

// Empty unless `value` is a bool, an int or a float, of Python or of NumPy. An int that needs more
// than 64 bits becomes the nearest float64, or an infinity.
std::optional<Scalar> ReadNumber(pybind11::handle value);

// The `value` of fill_constant, as `dtype`, or else as bool, int64 or float64 by its Python type.
// With a dtype, it may be text to parse.
Scalar ReadFillValue(pybind11::handle value, std::optional<DType> dtype);

// The `value` of constant: a number, nested lists of numbers, or an array.
Tensor ReadConstant(pybind11::handle value, std::optional<DType> dtype);

}  // namespace cinn::python
