#include "cinn/common/target.h"

#include <pybind11/native_enum.h>
#include <pybind11/operators.h>

#include "cinn/common/text.h"
#include "cinn/frontend/backends.h"
#include "cinn/frontend/devices.h"
#include "python/bindings/bindings.h"
#include "python/bindings/casters.h"
#include "python/bindings/gil.h"

namespace cinn::python {

namespace py = pybind11;
using py::literals::operator""_a;

void BindTarget(py::module_& module) {
  py::class_<Target> target(module, "Target", "The kind of processor that a program runs on.");

  py::native_enum<Target::OS>(target, "OS", "enum.Enum")
      .value("Unk", Target::OS::kUnknown)
      .value("Linux", Target::OS::kLinux)
      .value("Windows", Target::OS::kWindows)
      .finalize();
  py::native_enum<Target::Arch>(target, "Arch", "enum.Enum")
      .value("Unk", Target::Arch::kUnknown)
      .value("X86", Target::Arch::kX86)
      .value("ARM", Target::Arch::kARM)
      .value("NVGPU", Target::Arch::kNVGPU)
      .finalize();
  py::native_enum<Target::Bit>(target, "Bit", "enum.Enum")
      .value("Unk", Target::Bit::kUnknown)
      .value("k32", Target::Bit::k32)
      .value("k64", Target::Bit::k64)
      .finalize();

  target
      .def(py::init<Target::OS, Target::Arch, Target::Bit, int>(), "os"_a = Target::OS::kUnknown,
           "arch"_a = Target::Arch::kUnknown, "bits"_a = Target::Bit::kUnknown,
           "device"_a.noconvert() = 0)
      .def_readwrite("os", &Target::os)
      .def_readwrite("arch", &Target::arch)
      .def_readwrite("bits", &Target::bits)
      .def_readwrite("device", &Target::device)
      .def(
          "defined", [](const Target& self) { return self.defined(); },
          "True if no field is `Unk`.")
      .def(py::self == py::self)  // NOLINT(misc-redundant-expression)
      .def("__reduce__",
           [](const Target& self) {
             return py::make_tuple(py::type::of<Target>(),
                                   py::make_tuple(self.os, self.arch, self.bits, self.device));
           })
      .def("__repr__", [](const Target& self) {
        const std::string device = self.device == 0 ? "" : Cat(", device=", self.device);
        return py::str("Target({}, {}, {}{})").format(self.os, self.arch, self.bits, device);
      });

  module.def("DefaultHostTarget", HostTarget, "The processor that this process runs on.");
  module.def(
      "DefaultNVGPUTarget", [] { return CudaTarget(); },
      "The first NVIDIA GPU, whether or not there is one.");
  module.def("_is_available", [](Target target) {
    const ReleasedGil released;
    return IsAvailable(target);
  });
  module.def("_set_nvrtc_folders", SetNvrtcFolders);
}

}  // namespace cinn::python
