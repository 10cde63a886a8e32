#include "cinn/common/target.h"
#include "cinn/common/text.h"
#include "python/bindings/arrays.h"
#include "python/bindings/bindings.h"
#include "python/bindings/casters.h"
#include "python/bindings/dlpack_export.h"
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
  // Another thread may replace the entry during a copy from the GPU.
  return CopyToArray(Tensor(found->second));
}

std::string Describe(const Tensor& tensor) {
  const std::string place = tensor.target().is_cuda() ? " on " + ToString(tensor.target()) : "";
  return Cat("<Tensor ", tensor.type(), place, ">");
}

}  // namespace

void BindTensor(py::module_& module) {
  py::class_<Tensor>(module, "Tensor",
                     "A result of `Program.build_and_get_output`, or one that stays on the GPU.")
      .def(
          "shape", [](const Tensor& self) { return self.shape(); }, "The extents, as a list.")
      .def(
          "numpy",
          [](const Tensor& self, const std::optional<Target>&) { return CopyToArray(self); },
          "target"_a = py::none(),
          "A new array with the elements. bfloat16 comes as uint16 bit patterns.")
      .def(
          "from_numpy",
          [](const Tensor& self, py::handle array, const Target&) {
            CopyFromArray(array, "from_numpy: argument", "array", self);
          },
          "array"_a, "target"_a, "Copies in an array of the same dtype and element count.")
      .def("__dlpack__", ExportDlpack, py::kw_only(), "stream"_a = py::none(),
           "max_version"_a = py::none(), "dl_device"_a = py::none(), "copy"_a = py::none(),
           "A DLPack capsule that shares the elements. Work on `stream` waits for them.")
      .def("__dlpack_device__", DlpackDevice, "DLPack's device type, and the device's number.")
      .def("__repr__", Describe);

  py::class_<Scope>(module, "Scope", "Tensors by id, filled by `Program.build_and_get_output`.")
      .def(py::init<>())
      .def("var_names", VariableNames, "The ids of the tensors, sorted.")
      .def("get_tensor", GetTensor, "name"_a, "target"_a, "A copy of a tensor, as a NumPy array.");
}

}  // namespace cinn::python
