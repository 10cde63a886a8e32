#include "cinn/common/target.h"
#include "cinn/common/text.h"
#include "python/bindings/arrays.h"
#include "python/bindings/bindings.h"
#include "python/bindings/casters.h"
#include "python/bindings/scope.h"

namespace cinn::python {
namespace {

namespace py = pybind11;
using py::literals::operator""_a;

std::vector<std::string> VariableNames(const Scope& scope) {
  std::vector<std::string> names;
  names.reserve(scope.tensors.size());
  for (const auto& [name, tensor] : scope.tensors) names.push_back(name);
  return names;
}

py::object GetTensor(const Scope& scope, const std::string& name, const Target& /*target*/) {
  const auto found = scope.tensors.find(name);
  if (found == scope.tensors.end()) {
    throw py::key_error(
        Cat("the scope has no tensor '", name, "'; it has (", Join(VariableNames(scope)), ")"));
  }
  return CopyToArray(found->second);
}

}  // namespace

void BindTensor(py::module_& module) {
  py::class_<Tensor>(module, "Tensor", "A result of `Program.build_and_get_output`.")
      .def(
          "shape", [](const Tensor& self) { return self.shape(); }, "The extents, as a list.")
      .def(
          "numpy", [](const Tensor& self, const Target&) { return CopyToArray(self); }, "target"_a,
          "A new array with the elements. bfloat16 comes as uint16 bit patterns.")
      .def(
          "from_numpy",
          [](const Tensor& self, py::handle array, const Target&) {
            CopyFromArray(array, "from_numpy: argument", "array", self);
          },
          "array"_a, "target"_a, "Copies in an array of the same dtype and element count.")
      .def("__repr__", [](const Tensor& self) { return Cat("<Tensor ", self.type(), ">"); });

  py::class_<Scope>(module, "Scope", "Tensors by id, filled by `Program.build_and_get_output`.")
      .def(py::init<>())
      .def("var_names", VariableNames, "The ids of the tensors, sorted.")
      .def("get_tensor", GetTensor, "name"_a, "target"_a, "A copy of a tensor, as a NumPy array.");
}

}  // namespace cinn::python
