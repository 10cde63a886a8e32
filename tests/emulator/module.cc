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

// Reads `[__launch_bounds__(N)] name(parameters)`.
Kernel ParseSignature(std::istream& text) {
  Kernel kernel{.max_block_size = kMaxBlockSize};
  std::string inside_parentheses;
  const auto read_call = [&] {
    std::getline(text >> std::ws, kernel.name, '(');
    std::getline(text, inside_parentheses, ')');
  };
  read_call();
  if (kernel.name == kLaunchBounds) {
    kernel.max_block_size = std::stoi(inside_parentheses);
    read_call();
  }
  std::istringstream parameters(inside_parentheses);
  for (std::string parameter; std::getline(parameters >> std::ws, parameter, ',');) {
    kernel.may_write.push_back(!parameter.starts_with("const "));
  }
  return kernel;
}

std::vector<Kernel> FindKernels(const std::string& source) {
  std::vector<Kernel> kernels;
  std::istringstream text(source);
  for (size_t at = source.find(kKernelStart); at != std::string::npos;
       at = source.find(kKernelStart, at + 1)) {
    kernels.push_back(ParseSignature(text.seekg(at + kKernelStart.size())));
  }
  return kernels;
}

std::string EntryName(const Kernel& kernel) { return "cinn_enter_" + kernel.name; }

// The source of the kernel's KernelEntry.
std::string EntrySource(const Kernel& kernel) {
  std::vector<std::string> arguments(kernel.may_write.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = Cat("CinnArgument{arguments[", i, "]}");
  }
  return Cat("\nextern \"C\" void ", EntryName(kernel), "(void* const* arguments) {\n  ",
             kernel.name, "(", Join(arguments), ");\n}\n");
}

}  // namespace

std::vector<Kernel> LoadKernels(const std::string& source) {
  std::vector<Kernel> kernels = FindKernels(source);
  const auto path = CompileForHost(source + Join(kernels, "", EntrySource));
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw Failure(Status::kInvalidImage, dlerror());
  const std::shared_ptr<void> library(handle, dlclose);
  for (Kernel& kernel : kernels) {
    kernel.module = static_cast<ModuleState*>(dlsym(handle, "cinn_module_state"));
    kernel.entry = reinterpret_cast<KernelEntry>(dlsym(handle, EntryName(kernel).c_str()));
    kernel.library = library;
  }
  return kernels;
}

}  // namespace cinn::emulator
