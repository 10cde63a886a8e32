#include "cinn/frontend/computation.h"

#include <optional>

#include "cinn/frontend/net_builder.h"
#include "python/bindings/being_compiled.h"
#include "python/bindings/bindings.h"
#include "python/bindings/casters.h"
#include "python/bindings/gil.h"

namespace cinn::python {
namespace {

namespace py = pybind11;
using py::literals::operator""_a;
using Options = std::optional<CompileOptions>;

// `target` and `options` are copies, since Python can change the originals.
Computation CompileProgram(Target target, const Program& program, const Options& options) {
  const BeingCompiled listed(program);
  const ReleasedGil released;
  return Computation::Compile(target, program, options.value_or(CompileOptions()));
}

Computation BuildAndCompile(const Target& target, const NetBuilder& builder,
                            const Options& options) {
  return CompileProgram(target, builder.Build(), options);
}

void Execute(const Computation& computation) {
  const ReleasedGil released;
  computation.Execute();
}

}  // namespace

void BindComputation(py::module_& module) {
  py::class_<Computation> computation(
      module, "Computation",
      "A compiled program that owns its input tensors and its output, which is the first result "
      "of the last instruction.");

  py::class_<CompileOptions>(computation, "CompileOptions", "How to compile a Computation.")
      .def(py::init<>())
      .def_readwrite("use_decomposer", &CompileOptions::use_decomposer,
                     "Whether the pass 'Decomposer' runs first.")
      .def_readwrite("do_prerun", &CompileOptions::do_prerun, "Accepted, with no effect.")
      .def_readwrite("use_default_passes", &CompileOptions::use_default_passes,
                     "If false, instructions run one by one, unless `passes` fuse them.")
      .def_readwrite("passes", &CompileOptions::passes,
                     "More passes, by name. Reading it gives a copy, so assign the whole list.");

  computation
      .def_static(
          "default_compile_options", [] { return CompileOptions(); }, "A new set of options.")
      .def_static("build_and_compile", BuildAndCompile, "target"_a, "builder"_a,
                  "options"_a = py::none(), "Compiles what `builder` has recorded so far.")
      .def_static("compile", CompileProgram, "target"_a, "program"_a, "options"_a = py::none(),
                  "Compiles a program, which does not change.")
      .def(
          "get_all_tensor_names", [](const Computation& self) { return self.GetAllTensorNames(); },
          "The ids of the inputs and the output, sorted.")
      .def(
          "get_tensor",
          [](const Computation& self, const std::string& name) { return self.GetTensor(name); },
          "name"_a, "The tensor that `execute` reads or writes. It starts as zeros.")
      .def("execute", Execute, "Computes the output from the inputs as they are now.");
}

}  // namespace cinn::python
