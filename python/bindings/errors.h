// C++ exceptions as Python exceptions.
#pragma once

#include <exception>

#include "cinn/common/error.h"

namespace cinn::python {

// TypeError in Python. Unlike pybind11's, its message may quote any bytes.
class MalformedCall : public Error {
 public:
  using Error::Error;
};

// Sets the Python error that stands for one of cinn's exceptions, and rethrows any other.
void TranslateError(std::exception_ptr error);

// Sets the Python error for the exception being handled, for code that pybind11 does not wrap.
void SetErrorFromCurrentException() noexcept;

}  // namespace cinn::python
