#include "python/bindings/errors.h"

#include <pybind11/pybind11.h>

#include <string_view>

#include "cinn/common/error.h"
#include "cinn/frontend/saving.h"

namespace cinn::python {

namespace py = pybind11;

namespace {

// A message may quote bytes that are no UTF-8.
void SetError(PyObject* type, std::string_view message) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it gets the size, as a signed one.
  PyObject* decoded = PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace");
  const auto text = py::reinterpret_steal<py::object>(decoded);
  if (text) py::set_error(type, text);
}

// OSError picks its subclass by the code.
void SetOsError(const FileError& error) {
  const auto exception = py::reinterpret_steal<py::object>(
      PyObject_CallFunction(PyExc_OSError, "isN", error.code().value(), error.reason().c_str(),
                            PyUnicode_DecodeFSDefault(error.path().c_str())));
  if (exception) py::set_error(py::type::handle_of(exception), exception);
}

}  // namespace

void TranslateError(std::exception_ptr error) {
  try {
    std::rethrow_exception(std::move(error));
  } catch (const IndexOutOfRange& caught) {
    SetError(PyExc_IndexError, caught.what());
  } catch (const InvalidArgument& caught) {
    SetError(PyExc_ValueError, caught.what());
  } catch (const MalformedCall& caught) {
    SetError(PyExc_TypeError, caught.what());
  } catch (const OutOfMemory& caught) {
    SetError(PyExc_MemoryError, caught.what());
  } catch (const FileError& caught) {
    SetOsError(caught);
  } catch (const Error& caught) {
    SetError(PyExc_RuntimeError, caught.what());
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
    SetError(PyExc_RuntimeError, caught.what());
  }
}

}  // namespace cinn::python
