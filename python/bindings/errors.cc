#include "python/bindings/errors.h"

#include <pybind11/pybind11.h>

#include "cinn/common/error.h"

namespace cinn::python {

namespace py = pybind11;

void TranslateError(std::exception_ptr error) {
  try {
    std::rethrow_exception(std::move(error));
  } catch (const IndexOutOfRange& caught) {
    py::set_error(PyExc_IndexError, caught.what());
  } catch (const InvalidArgument& caught) {
    py::set_error(PyExc_ValueError, caught.what());
  } catch (const OutOfMemory& caught) {
    py::set_error(PyExc_MemoryError, caught.what());
  } catch (const Error& caught) {
    py::set_error(PyExc_RuntimeError, caught.what());
  }
}

void SetErrorFromCurrentException() noexcept {
  try {
    TranslateError(std::current_exception());
  } catch (py::error_already_set& caught) {
    caught.restore();
  } catch (const py::builtin_exception& caught) {
    caught.set_error();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& caught) {
    py::set_error(PyExc_RuntimeError, caught.what());
  }
}

}  // namespace cinn::python
