#include "cinn/common/limits.h"
#include "cinn/compile/backend.h"
#include "cinn/compile/driver.h"
#include "cinn/frontend/backends.h"
#include "cinn/graph/variable.h"
#include "cinn/runtime/fork_delay.h"
#include "cinn/runtime/headroom.h"
#include "cinn/runtime/pinned_key.h"
#include "cinn/runtime/random_seed.h"
#include "cinn/runtime/threads.h"
#include "python/bindings/arrays.h"
#include "python/bindings/bindings.h"
#include "python/bindings/casters.h"
#include "python/bindings/errors.h"
#include "python/bindings/executable.h"
#include "python/bindings/values.h"

namespace {

namespace py = pybind11;

// Without a __reduce__, pickle's oldest protocols abort the process inside pybind11.
void RefusePickling(const py::module_& module) {
  const auto refuse = [](py::handle self) {
    throw py::type_error(std::string("cannot pickle or copy a ") + Py_TYPE(self.ptr())->tp_name);
  };
  const auto forbid = [&](const py::object& type) {
    type.attr("__reduce__") = py::cpp_function(refuse, py::is_method(type));
  };
  for (const char* name :
       {"Computation", "Instruction", "NetBuilder", "Scope", "Tensor", "Variable"}) {
    forbid(module.attr(name));
  }
  forbid(module.attr("Computation").attr("CompileOptions"));
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  using namespace cinn::python;  // NOLINT(google-build-using-namespace)

  module.doc() = "The compiler's bindings. Private: import these names from cinn's modules.";
  module.attr("__version__") = CINN_VERSION;
  py::register_local_exception_translator(TranslateError);
  ImportNumpy();
  // NVRTC destroys its statics at exit, which would crash a daemon thread that is still inside.
  Py_AtExit(cinn::EndForkDelays);
  cinn::AllocateThreadLocals();

  BindExecutable(module);
  BindTarget(module);
  BindTensor(module);
  BindVariable(module);
  BindProgram(module);
  BindNetBuilder(module);
  BindComputation(module);
  RefusePickling(module);

  module.def("get_num_threads", cinn::NumThreads,
             "The number of threads that run large kernels, the calling one included.");
  module.def("set_num_threads", cinn::SetNumThreads, py::arg("count").noconvert(),
             "Sets the number of threads for all later calls. Results do not depend on it.");
  module.def("reset_name_id", cinn::ResetNameId, "Restarts the numbering of generated ids.");
  module.def(
      "_canonical_dtype", [](std::string_view name) { return cinn::Name(cinn::ParseDType(name)); },
      py::arg("name"));
  module.def(
      "_freeze",
      [](py::handle array) {
        if (!IsArray(array)) throw py::type_error("_freeze takes a NumPy array");
        // A view, since a bfloat16 tensor comes out as uint16.
        const py::object frozen = ViewAsFrozenArray(ReadConstant(array, std::nullopt));
        return frozen.attr("view")(array.attr("dtype").attr("newbyteorder")("="));
      },
      py::arg("array"), "A read-only copy, which `NetBuilder.constant` shares instead of copying.");
  module.def(
      "_panel_width",
      [](cinn::DType dtype, int64_t columns, bool has_taps, const cinn::Target& target) {
        return cinn::ListingBackendFor(target).scheduler().PanelWidth(dtype, columns, has_taps);
      },
      "A product reads constant [K, N] weights that are stored as [N / width, K, width] without "
      "a packed copy. A filter has taps if its K terms lie along several axes. The width is 0 if "
      "the target packs nothing.");
  module.def("_random_seed", cinn::RandomSeed);
  module.def("_set_random_seed", cinn::SetRandomSeed, py::arg("seed"));
  module.def("_pin_random_key", cinn::PinRandomKey, py::arg("key") = py::none());
  module.def("_unpin_random_key", cinn::UnpinRandomKey);
  module.attr("_MAX_LIST_ITEMS") = cinn::kMaxListItems;
  module.def("_compilation_count", cinn::CompilationCount);
}
