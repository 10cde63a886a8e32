// How Python values become arguments. Every file that binds a function includes this, so that all
// of them agree.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "cinn/common/limits.h"
#include "cinn/common/scalar.h"
#include "python/bindings/values.h"

namespace cinn {
class Computation;
class Instruction;
class NetBuilder;
class Program;
class Variable;
struct CompileOptions;
struct Target;
}  // namespace cinn

namespace cinn::python {

struct Scope;

// Text that is kept, and that Python may read back. As bytes, it must therefore be UTF-8.
struct Label : std::string {};

template <typename T, typename... Candidates>
concept OneOf = (std::same_as<T, Candidates> || ...);

template <typename T>
concept BoundClass = OneOf<T, CompileOptions, Computation, Instruction, NetBuilder, Program, Scope,
                           Target, Tensor, Variable>;

}  // namespace cinn::python

namespace pybind11::detail {

// Refuses an object whose __init__ has not run, as in a subclass that calls a method before
// super().__init__(). pybind11's own caster would hand out uninitialised memory.
template <cinn::python::BoundClass T>
class type_caster<T> : public type_caster_base<T> {
 public:
  bool load(handle source, bool convert) {
    if (PyObject_TypeCheck(source.ptr(), this->typeinfo->type) &&
        !is_holder_constructed(source.ptr())) {
      throw type_error(std::string(Py_TYPE(source.ptr())->tp_name) + " is used before __init__");
    }
    return type_caster_base<T>::load(source, convert);
  }
};

// Takes only integers. pybind11's own caster would truncate a NumPy float32 into a shape or an
// axis.
template <>
struct type_caster<int64_t> {
  PYBIND11_TYPE_CASTER(int64_t, io_name("typing.SupportsIndex", "int"));

  bool load(handle source, bool /*convert*/) {
    value = PyLong_AsLongLong(source.ptr());
    if (PyErr_Occurred() == nullptr) return true;
    PyErr_Clear();
    return false;
  }

  static handle cast(int64_t number, return_value_policy /*policy*/, handle /*parent*/) {
    return PyLong_FromLongLong(number);
  }
};

template <>
struct type_caster<cinn::python::Label> {
  PYBIND11_TYPE_CASTER(cinn::python::Label, const_name("str"));

  bool load(handle source, bool convert) {
    make_caster<std::string> text;
    if (!text.load(source, convert)) return false;
    value = {cast_op<std::string&&>(std::move(text))};
    if (PyUnicode_Check(source.ptr())) return true;
    if (reinterpret_steal<object>(PyUnicode_FromStringAndSize(value.data(), std::ssize(value)))) {
      return true;
    }
    PyErr_Clear();
    return false;
  }
};

// pybind11's own caster would read a range or a generator of any length, and would offer the next
// overload what is left of a generator, which may pass for an empty list.
template <typename Item>
struct type_caster<std::vector<Item>> : list_caster<std::vector<Item>, Item> {
  bool load(handle source, bool convert) {
    if (!object_is_convertible_to_std_vector(source)) return false;
    if (isinstance<sequence>(source)) return LoadSequence(source, convert);
    if (!convert) return false;
    const object first_items =
        module_::import("itertools").attr("islice")(source, cinn::kMaxListItems + 1);
    if (LoadSequence(tuple(first_items), convert)) return true;
    if (PyIter_Check(source.ptr()) != 0) throw type_error("an iterator gave unfit items");
    return false;
  }

 private:
  bool LoadSequence(handle source, bool convert) {
    const Py_ssize_t length = PySequence_Size(source.ptr());
    if (length < 0) PyErr_Clear();
    return length >= 0 && length <= cinn::kMaxListItems &&
           list_caster<std::vector<Item>, Item>::load(source, convert);
  }
};

template <>
struct type_caster<cinn::DType> {
  PYBIND11_TYPE_CASTER(cinn::DType, io_name("Type | str", "str"));

  bool load(handle source, bool /*convert*/) {
    const std::optional<cinn::DType> dtype = cinn::python::ReadDType(source);
    if (dtype) value = *dtype;
    return dtype.has_value();
  }

  static handle cast(cinn::DType dtype, return_value_policy /*policy*/, handle /*parent*/) {
    return str(cinn::Name(dtype)).release();
  }
};

template <>
struct type_caster<cinn::Scalar> {
  PYBIND11_TYPE_CASTER(cinn::Scalar, const_name("float"));

  bool load(handle source, bool /*convert*/) {
    const std::optional<cinn::Scalar> number = cinn::python::ReadNumber(source);
    if (number) value = *number;
    return number.has_value();
  }
};

}  // namespace pybind11::detail
