#include "tests/emulator/module.h"

#include <dlfcn.h>

#include <sstream>
#include <string_view>

#include "tests/emulator/failure.h"
#include "tests/emulator/grid.h"
#include "tests/emulator/host_compiler.h"

namespace cinn::emulator {
namespace {

constexpr std::string_view kKernelStart = "extern \"C\" __global__ void";
constexpr std::string_view kLaunchBounds = "__launch_bounds__";

struct Signature {
  Kernel kernel;
  std::string launch_bounds = Cat(kMaxBlockSize);
};

// Reads `[__launch_bounds__(N)] name(parameters)`.
Signature ParseSignature(std::istream& text) {
  Signature signature;
  Kernel& kernel = signature.kernel;
  std::string inside_parentheses;
  const auto read_call = [&] {
    std::getline(text >> std::ws, kernel.name, '(');
    std::getline(text, inside_parentheses, ')');
  };
  read_call();
  if (kernel.name == kLaunchBounds) {
    signature.launch_bounds = inside_parentheses.substr(0, inside_parentheses.find(','));
    read_call();
  }
  std::istringstream parameters(inside_parentheses);
  for (std::string parameter; std::getline(parameters >> std::ws, parameter, ',');) {
    kernel.parameters.push_back({.declaration = parameter});
  }
  return signature;
}

std::vector<Signature> FindKernels(const std::string& source) {
  std::vector<Signature> signatures;
  std::istringstream text(source);
  for (size_t at = source.find(kKernelStart); at != std::string::npos;
       at = source.find(kKernelStart, at + 1)) {
    signatures.push_back(ParseSignature(text.seekg(at + kKernelStart.size())));
  }
  return signatures;
}

std::string EntryName(const Kernel& kernel) { return "cinn_enter_" + kernel.name; }
std::string SizesName(const Kernel& kernel) { return "cinn_sizes_" + kernel.name; }

// The source of the kernel's KernelEntry, and of an array of the sizes that only a compiler can
// work out: that of its largest block, and then those of its parameters.
std::string ExportsSource(const Signature& signature) {
  const Kernel& kernel = signature.kernel;
  std::vector<std::string> arguments;
  std::vector<std::string> sizes = {signature.launch_bounds};
  for (const Parameter& parameter : kernel.parameters) {
    const char* wrapper = parameter.is_pointer() ? "CinnPointer" : "CinnValue";
    arguments.push_back(Cat(wrapper, "{arguments[", arguments.size(), "]}"));
    sizes.push_back(Cat("cinn_parameter_size<void(", parameter.declaration, ")>"));
  }
  return Cat("\nextern \"C\" void ", EntryName(kernel), "(void* const* arguments) {\n  ",
             kernel.name, "(", Join(arguments), ");\n}\nextern \"C\" const unsigned ",
             SizesName(kernel), "[] = {", Join(sizes), "};\n");
}

}  // namespace

std::vector<Kernel> LoadKernels(const std::string& source) {
  const std::vector<Signature> signatures = FindKernels(source);
  const auto path = CompileForHost(source + Join(signatures, "", ExportsSource));
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw Failure(Status::kInvalidImage, dlerror());
  const std::shared_ptr<void> library(handle, dlclose);
  std::vector<Kernel> kernels;
  for (const Signature& signature : signatures) {
    Kernel& kernel = kernels.emplace_back(signature.kernel);
    const auto* size = static_cast<const unsigned*>(dlsym(handle, SizesName(kernel).c_str()));
    kernel.max_block_size = *size;
    for (Parameter& parameter : kernel.parameters) parameter.bytes = *++size;
    kernel.module = static_cast<ModuleState*>(dlsym(handle, "cinn_module_state"));
    kernel.entry = reinterpret_cast<KernelEntry>(dlsym(handle, EntryName(kernel).c_str()));
    kernel.library = library;
  }
  return kernels;
}

}  // namespace cinn::emulator
