#include "python/bindings/values.h"

#include <algorithm>
#include <limits>

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/runtime/frozen.h"
#include "python/bindings/arrays.h"

namespace cinn::python {
namespace {

namespace py = pybind11;

const char* TypeName(py::handle value) { return Py_TYPE(value.ptr())->tp_name; }

// With escapes for lone surrogates, which UTF-8 cannot hold.
std::string TextOf(py::handle value) {
  return py::bytes(py::str(value).attr("encode")("utf-8", "backslashreplace"));
}

Scalar ReadInt(py::handle value) {
  int overflow = 0;
  const int64_t number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow == 0) return number;
  if (overflow > 0 && value <= py::int_(UINT64_MAX)) return value.cast<uint64_t>();
  const double rounded = PyLong_AsDouble(value.ptr());
  if (PyErr_Occurred() == nullptr) return rounded;
  PyErr_Clear();
  return overflow * std::numeric_limits<double>::infinity();
}

// The dtype of a Python number where the caller names none. Empty for any other value.
std::optional<DType> DefaultDType(py::handle value) {
  if (PyBool_Check(value.ptr())) return kBool;
  if (PyLong_Check(value.ptr())) return kInt64;
  if (PyFloat_Check(value.ptr())) return kFloat64;
  return std::nullopt;
}

// Converts a Python number as `cast` does. An int of any size wraps into an integer dtype.
Scalar Convert(py::handle number, DType dtype) {
  if (PyFloat_Check(number.ptr())) return Scalar(number.cast<double>()).CastTo(dtype);
  if (IsInteger(dtype)) return Scalar(PyLong_AsUnsignedLongLongMask(number.ptr())).CastTo(dtype);
  return ReadInt(number).CastTo(dtype);
}

py::object ParseNumber(const py::str& text) {
  const std::string lower = TextOf(text.attr("lower")());
  if (lower == "true" || lower == "false") return py::bool_(lower == "true");
  // As an int first, since a float cannot hold every int64. "-0" must stay a negative zero.
  if (PyObject* integer = PyLong_FromUnicodeObject(text.ptr(), /*base=*/10)) {
    auto number = py::reinterpret_steal<py::object>(integer);
    if (py::bool_(number)) return number;
  }
  PyErr_Clear();
  if (PyObject* real = PyFloat_FromString(text.ptr()))
    return py::reinterpret_steal<py::object>(real);
  PyErr_Clear();
  throw InvalidArgument(
      Cat("fill_constant: argument 'value' is not a number: ", std::string(py::repr(text))));
}

bool IsList(py::handle value) { return PyList_Check(value.ptr()) || PyTuple_Check(value.ptr()); }

// The lengths of `value`, its first item, that item's first item, and so on.
Shape NestingOf(py::object value) {
  Shape shape;
  // The bound also ends the walk through a list that holds itself.
  while (IsList(value) && shape.size() <= kMaxRank) {
    shape.push_back(static_cast<int64_t>(py::len(value)));
    if (shape.back() == 0) break;
    value = py::sequence(value)[0];
  }
  if (const std::string problem = ShapeProblem(shape); !problem.empty()) {
    throw InvalidArgument(Cat("constant: argument 'value' ", problem));
  }
  // The lists that hold an empty one are walked too.
  const bool is_empty = !shape.empty() && shape.back() == 0;
  if (NumElements({shape.begin(), shape.end() - (is_empty ? 1 : 0)}) > kMaxNestedNumbers) {
    throw InvalidArgument(Cat("constant: argument 'value' has more than ", kMaxNestedNumbers,
                              " items in its lists; pass an array"));
  }
  return shape;
}

void Flatten(py::handle value, std::span<const int64_t> shape, std::vector<py::object>& numbers) {
  if (IsList(value) == shape.empty() || (!shape.empty() && py::len(value) != shape.front())) {
    throw InvalidArgument("constant: argument 'value' must be rectangular, but its lists differ");
  }
  if (!shape.empty()) {
    for (const py::handle item : value) Flatten(item, shape.subspan(1), numbers);
    return;
  }
  if (!DefaultDType(numbers.emplace_back(FromNumpyScalar(value)))) {
    throw py::type_error(
        Cat("constant: argument 'value' must hold numbers, got ", TypeName(value)));
  }
}

Tensor ReadNestedLists(py::handle value, std::optional<DType> dtype) {
  const Shape shape = NestingOf(py::reinterpret_borrow<py::object>(value));
  std::vector<py::object> numbers;
  Flatten(value, shape, numbers);

  DType widest = numbers.empty() ? kFloat64 : kBool;
  for (const py::object& number : numbers) {
    widest = std::max(widest, DefaultDType(number).value_or(widest));
  }
  Tensor tensor({dtype.value_or(widest), shape.empty() ? Shape{1} : shape});
  for (int64_t i = 0; i < numbers.size(); ++i) tensor.Set(i, Convert(numbers[i], tensor.dtype()));
  return tensor;
}

TensorType TypeOfConstantArray(py::handle array) {
  TensorType type;
  try {
    type = TypeOfArray(array);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(Cat("constant: argument 'value' has an ", error.what()));
  }
  if (const std::string problem = ShapeProblem(type.shape); !problem.empty()) {
    throw InvalidArgument(Cat("constant: argument 'value' ", problem));
  }
  return type;
}

Tensor ReadConstantArray(py::handle array, std::optional<DType> dtype) {
  TensorType type = TypeOfConstantArray(array);
  if (type.dtype == kUInt16 && dtype == kBFloat16) type.dtype = kBFloat16;
  Tensor given(type, FrozenMemoryOf(array));
  if (given.data() == nullptr) {
    const Tensor copy(type);
    CopyFromArray(array, "constant: argument", "value", copy);
    given = Freeze(copy);
  }
  if (!dtype || dtype == type.dtype) return given;

  Tensor converted({*dtype, type.shape});
  for (int64_t i = 0; i < type.num_elements(); ++i) converted.Set(i, given.At(i));
  return converted;
}

}  // namespace

std::optional<DType> ReadDType(py::handle value) {
  if (PyUnicode_Check(value.ptr()) ||
      py::isinstance(value, py::module_::import("cinn._types").attr("Type"))) {
    return ParseDType(TextOf(value));
  }
  return std::nullopt;
}

std::optional<Scalar> ReadNumber(py::handle value) {
  const py::object number = FromNumpyScalar(value);
  const std::optional<DType> dtype = DefaultDType(number);
  if (!dtype) return std::nullopt;
  return dtype == kInt64 ? ReadInt(number) : Convert(number, *dtype);
}

Scalar ReadFillValue(py::handle value, std::optional<DType> dtype) {
  py::object number = FromNumpyScalar(value);
  if (dtype && PyUnicode_Check(number.ptr())) number = ParseNumber(number);
  const std::optional<DType> own_dtype = DefaultDType(number);
  if (!own_dtype) {
    throw py::type_error(Cat("fill_constant: argument 'value' must be a number, or a string if ",
                             "there is a dtype; got ", TypeName(value)));
  }
  return Convert(number, dtype.value_or(*own_dtype));
}

Tensor ReadConstant(py::handle value, std::optional<DType> dtype) {
  return IsArray(value) ? ReadConstantArray(value, dtype) : ReadNestedLists(value, dtype);
}

}  // namespace cinn::python
