#include "cinn/common/text.h"
#include "cinn/frontend/net_builder.h"
#include "python/bindings/bindings.h"
#include "python/bindings/casters.h"
#include "python/bindings/placeholder.h"

namespace cinn::python {
namespace {

namespace py = pybind11;
using py::literals::operator""_a;

struct UnaryOperator {
  const char* name;
  Variable (NetBuilder::*record)(const Variable&);
};

constexpr UnaryOperator kUnaryOperators[] = {
    {"__neg__", &NetBuilder::Negative},
    {"__abs__", &NetBuilder::Abs},
    {"__invert__", &NetBuilder::BitwiseNot},
};

struct BinaryOperator {
  const char* name;
  const char* reflected_name;  // Null for a comparison, which Python mirrors by itself.
  Variable (NetBuilder::*record)(const Variable&, const Variable&, int64_t axis);
};

constexpr BinaryOperator kBinaryOperators[] = {
    {"__add__", "__radd__", &NetBuilder::Add},
    {"__sub__", "__rsub__", &NetBuilder::Subtract},
    {"__mul__", "__rmul__", &NetBuilder::Multiply},
    {"__truediv__", "__rtruediv__", &NetBuilder::Divide},
    {"__floordiv__", "__rfloordiv__", &NetBuilder::FloorDivide},
    {"__mod__", "__rmod__", &NetBuilder::Mod},
    {"__pow__", "__rpow__", &NetBuilder::Pow},
    {"__and__", "__rand__", &NetBuilder::BitwiseAnd},
    {"__or__", "__ror__", &NetBuilder::BitwiseOr},
    {"__xor__", "__rxor__", &NetBuilder::BitwiseXor},
    {"__lshift__", "__rlshift__", &NetBuilder::LeftShift},
    {"__rshift__", "__rrshift__", &NetBuilder::RightShift},
    {"__lt__", nullptr, &NetBuilder::LessThan},
    {"__le__", nullptr, &NetBuilder::LessEqual},
    {"__gt__", nullptr, &NetBuilder::GreaterThan},
    {"__ge__", nullptr, &NetBuilder::GreaterEqual},
};

void BindOperators(py::class_<Variable>& variable) {
  for (const UnaryOperator& op : kUnaryOperators) {
    variable.def(op.name, [&op](const Variable& x) { return (NetBuilder::Of(x).*op.record)(x); });
  }
  for (const BinaryOperator& op : kBinaryOperators) {
    const auto with_variable = [&op](const Variable& x, const Variable& y) {
      return (NetBuilder::Of(x).*op.record)(x, y, -1);
    };
    const auto with_number = [&op](const Variable& x, Scalar y) {
      NetBuilder builder = NetBuilder::Of(x);
      return (builder.*op.record)(x, builder.ScalarLike(x, y), -1);
    };
    const auto after_number = [&op](const Variable& y, Scalar x) {
      NetBuilder builder = NetBuilder::Of(y);
      return (builder.*op.record)(builder.ScalarLike(y, x), y, -1);
    };
    variable.def(op.name, with_variable, py::is_operator());
    variable.def(op.name, with_number, py::is_operator());
    if (op.reflected_name != nullptr) {
      variable.def(op.reflected_name, after_number, py::is_operator());
    }
  }
  // Stops NumPy from applying an operator to each element of an array and the variable.
  variable.attr("__array_ufunc__") = py::none();
}

// Without this, `if x < y` and `max(x, y)` would quietly take one branch.
bool Truth(const Variable& variable) {
  if (variable.dtype() != kBool) return true;
  throw py::type_error(Cat("'", variable, "' has no value until the program runs, so it is ",
                           "neither true nor false; use NetBuilder.select"));
}

Variable& SetType(Variable& variable, DType dtype) {
  variable.set_type({dtype, variable.shape()});
  return variable;
}

Variable& SetShape(Variable& variable, const Shape& shape) {
  variable.set_type({variable.dtype(), shape});
  return variable;
}

}  // namespace

void BindVariable(py::module_& module) {
  const auto id = [](const Variable& self) { return self.id(); };
  py::class_<Variable> variable(
      module, "Variable",
      "A tensor in a program. Operators on it record ops, but `==` tests identity.");
  variable.def(py::init<Label>(), "id"_a = "")
      .def(py::init<const Variable&>(), "placeholder"_a)
      .def("id", id, "The label: as given, or else generated.")
      .def("name", id, "The same as `id`.")
      .def(
          "shape", [](const Variable& self) { return self.shape(); }, "The extents, as a list.")
      .def(
          "type", [](const Variable& self) { return self.dtype(); }, "The name of the dtype.")
      .def("set_type", SetType, "type"_a,
           "Sets the dtype of a variable that no builder relies on yet, and returns the variable.")
      .def("set_shape", SetShape, "shape"_a,
           "Sets the shape of a variable that no builder relies on yet, and returns the variable.")
      .def("__str__", id)
      .def("__repr__",
           [](const Variable& self) { return Cat("<Variable ", self, ": ", self.type(), ">"); })
      .def("__bool__", Truth)
      .def("__hash__", [](const Variable& self) { return std::hash<Variable>()(self); })
      .def(
          "__eq__", [](const Variable& self, const Variable& other) { return self == other; },
          py::is_operator());
  BindOperators(variable);

  py::class_<Placeholder, Variable>(module, "Placeholder", "A variable that is an input.")
      .def(py::init([](DType dtype, const Shape& shape, const Label& label) {
             return Placeholder(Variable(label, {dtype, shape}));
           }),
           "type"_a, "shape"_a, "id"_a = "");
}

}  // namespace cinn::python
