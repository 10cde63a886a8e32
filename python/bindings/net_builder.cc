#include "python/bindings/net_builder.h"

#include <variant>

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/ops/table.h"
#include "python/bindings/bindings.h"
#include "python/bindings/placeholder.h"

namespace cinn::python {
namespace {

namespace py = pybind11;
using py::literals::operator""_a;

Variable Constant(NetBuilder& builder, py::handle value, const Label& name,
                  py::handle dtype_argument) {
  std::optional<DType> dtype;
  if (!py::isinstance<py::str>(dtype_argument) || py::len(dtype_argument) > 0) {
    try {
      dtype = ReadDType(dtype_argument);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(Cat("constant: argument 'dtype' is an ", error.what()));
    }
    if (!dtype) throw py::type_error("constant: argument 'dtype' must be a Type or a string");
  }
  return builder.Constant(ReadConstant(value, dtype), name);
}

Variable ReadOutput(py::handle value) {
  if (py::isinstance<Variable>(value)) return value.cast<Variable>();
  throw py::type_error(
      Cat("build: argument 'outputs' must hold Variables, got ", Py_TYPE(value.ptr())->tp_name));
}

std::string ReadOutputName(py::handle value) {
  if (!PyUnicode_Check(value.ptr())) {
    throw py::type_error(Cat("build: argument 'outputs' must have strings as its keys, got ",
                             Py_TYPE(value.ptr())->tp_name));
  }
  py::detail::make_caster<std::string> name;
  if (name.load(value, /*convert=*/false)) return py::detail::cast_op<std::string>(name);
  throw InvalidArgument("build: argument 'outputs' has a key that cannot be UTF-8");
}

Program Build(const NetBuilder& builder, bool in_reverse, py::handle outputs) {
  if (outputs.is_none()) return builder.Build(in_reverse);
  std::vector<Variable> variables;
  std::vector<std::string> names;
  if (PyDict_Check(outputs.ptr())) {
    // By its own methods, since an OrderedDict has an order of its own.
    for (const py::handle name : py::list(outputs.attr("keys")())) {
      names.push_back(ReadOutputName(name));
      variables.push_back(ReadOutput(outputs[name]));
    }
  } else if (PyList_Check(outputs.ptr()) || PyTuple_Check(outputs.ptr())) {
    for (const py::handle output : outputs) variables.push_back(ReadOutput(output));
  } else {
    throw py::type_error(Cat("build: argument 'outputs' must be a list of Variables, or a dict ",
                             "from names to Variables, got ", Py_TYPE(outputs.ptr())->tp_name));
  }

  Program program = builder.Build(in_reverse);
  try {
    program.SetOutputs(std::move(variables), std::move(names));
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(Cat("build: ", error.what()));
  }
  return program;
}

void BindInputsAndConstants(NetBuilderClass& builder) {
  builder
      .def(
          "create_input",
          [](NetBuilder& self, DType dtype, const Shape& shape, const Label& id_hint) {
            return Placeholder(self.CreateInput(dtype, shape, id_hint));
          },
          "type"_a, "shape"_a, "id_hint"_a,
          "A new input. Its id is `id_hint`, or is generated if that is empty. No two inputs may "
          "share an id.")
      .def(
          "create_input",
          [](NetBuilder& self, const Variable& var) { return Placeholder(self.CreateInput(var)); },
          "var"_a, "Given `var`, it makes that existing variable an input.")
      .def("constant", Constant, "value"_a, "name"_a = "", "dtype"_a = "",
           "A number, a rectangular nested list of numbers, or a copy of a NumPy array.\n\n"
           "A number has shape [1]. Without `dtype`, numbers are bool, int64 or float64 by their "
           "Python type, and an array keeps its own. A non-empty `name` becomes the id.")
      .def(
          "fill_constant",
          [](NetBuilder& self, const Shape& shape, py::handle value, const Label& name, DType dtype,
             bool /*force_cpu*/) {
            return self.FillConstant(shape, ReadFillValue(value, dtype), name);
          },
          "shape"_a, "value"_a, "name"_a = "", "dtype"_a, "force_cpu"_a = false,
          "A tensor full of `value`: a number, or a string to parse, converted as in `cast`. "
          "`force_cpu` has no effect.")
      .def(
          "fill_constant",
          [](NetBuilder& self, const Shape& shape, py::handle value, const Label& name,
             bool /*force_cpu*/) {
            return self.FillConstant(shape, ReadFillValue(value, std::nullopt), name);
          },
          // Without noconvert, a NumPy dtype in the fourth place would pass for `force_cpu`.
          "shape"_a, "value"_a, "name"_a = "", "force_cpu"_a.noconvert() = false,
          "Without `dtype`, it is bool, int64 or float64 by the Python type of `value`.")
      .def("arange", &NetBuilder::Arange, "start"_a, "stop"_a, "step"_a, "dtype"_a,
           "start + i * step for i = 0, 1 and so on, short of `stop`. It is computed in 64-bit "
           "integers if all three are whole, and otherwise in float64.");
}

void BindRandomOps(NetBuilderClass& builder) {
  const auto seeded = [](const std::string& summary) {
    return summary +
           "\n\n`seed` is any int64 or uint64. One that is not 0 gives the same values in every "
           "call. With 0, each call draws anew, from the global seed of `cinn.runtime.seed`, or "
           "from entropy if there is none. Two random ops in a program draw different values, and "
           "all the users of one see the same.";
  };
  builder
      .def("gaussian_random", &NetBuilder::GaussianRandom, "shape"_a, "mean"_a = 0.0, "std"_a = 1.0,
           "seed"_a = 0, "dtype"_a = "float32",
           seeded("Normally distributed float32 or float64 values, all finite. `std` may be 0, but "
                  "not negative.")
               .c_str())
      .def("uniform_random", &NetBuilder::UniformRandom, "shape"_a, "min"_a = -1.0, "max"_a = 1.0,
           "seed"_a = 0, "dtype"_a = "float32", "diag_num"_a = 0, "diag_step"_a = 0,
           "diag_val"_a = 1.0,
           seeded("Uniform float32 or float64 values in [min, max), or `min` itself if the two are "
                  "equal. The flat positions j * (diag_step + 1), for j < diag_num, must exist, "
                  "and hold `diag_val`.")
               .c_str())
      .def("randint", &NetBuilder::RandInt, "shape"_a, "min"_a = 0, "max"_a = 0, "seed"_a = 0,
           "dtype"_a = "int64",
           seeded("Uniform int32 or int64 values in [min, max), which must not be empty, and must "
                  "fit the dtype.")
               .c_str())
      .def("dropout", &NetBuilder::Dropout, "x"_a, "dropout_prob"_a = 0.5,
           "dropout_implementation"_a = "downgrade_in_infer", "is_test"_a = false, "seed"_a = 0,
           seeded(
               "[out, mask] for floats. The mask is uint8, and each element is 0 with probability "
               "`dropout_prob`, and else 1. Where it is 0, `out` is 0, even if x is infinite or "
               "NaN. Elsewhere `out` is x, or x / (1 - dropout_prob) with \"upscale_in_train\".\n\n"
               "With `is_test`, `out` is that of `dropout_infer`, and the mask is all 1.")
               .c_str());
}

template <typename Item>
using OneOrList = std::variant<Variable, std::vector<Item>>;

template <typename Item>
std::vector<Item> AsList(const OneOrList<Item>& given) {
  if (const auto* one = std::get_if<Variable>(&given)) return {*one};
  return std::get<std::vector<Item>>(given);
}

void BindGradients(NetBuilderClass& builder) {
  builder.def(
      "grad",
      [](NetBuilder& self, const OneOrList<Variable>& outputs, const OneOrList<Variable>& inputs,
         const std::optional<OneOrList<std::optional<Variable>>>& grad_outputs) {
        if (!grad_outputs) return self.Grad(AsList(outputs), AsList(inputs));
        return self.Grad(AsList(outputs), AsList(inputs), AsList(*grad_outputs));
      },
      "outputs"_a, "inputs"_a, "grad_outputs"_a = py::none(),
      "Records the backward ops, and returns a list with the gradient of "
      "`sum(outputs[i] * grad_outputs[i])` with respect to each of `inputs`. Each argument is a "
      "list or a single variable.\n\n"
      "An entry of `grad_outputs` has its output's shape and dtype, or is None for ones. An input "
      "may be any floating-point variable, and gets zeros if it does not affect the outputs.");
}

}  // namespace

void BindNetBuilder(py::module_& module) {
  NetBuilderClass builder(
      module, "NetBuilder",
      "Records a program, one op at a time.\n\n"
      "Each op infers its result's shape and dtype at once, and raises ValueError if it cannot. "
      "Dtypes are never promoted. Negative axes count from the end.");
  builder.def(py::init<Label>(), "name"_a = "")
      .def(
          "name", [](const NetBuilder& self) { return self.name(); }, "The name as given.")
      .def("build", Build, "in_reverse"_a = false, py::kw_only(), "outputs"_a = py::none(),
           "The Program recorded so far. The builder and its variables stay usable.\n\n"
           "`outputs` is a list of variables, or a dict from names to variables. Without it, the "
           "program's outputs are the results that no instruction reads.")
      .def("append_instruction", &NetBuilder::AppendInstruction, "instr"_a,
           "Adds an instruction of another program.");
  BindInputsAndConstants(builder);
  BindRandomOps(builder);
  BindElementwiseOps(builder);
  BindStructuredOps(builder);
  BindGradients(builder);
  module.def("_op_names", ops::Names, "Every op in the table, for tests that must cover them all.");
}

}  // namespace cinn::python
