#include "backends/llvm/host_backend.h"

#include "backends/llvm/host_launcher.h"
#include "backends/llvm/jit.h"
#include "backends/llvm/machine_code.h"
#include "backends/llvm/routines/routines.h"
#include "cinn/compile/backend.h"
#include "cinn/compile/cpu_scheduler.h"

namespace cinn {
namespace llvm_backend {
namespace {

class LlvmBackend final : public Backend {
 public:
  explicit LlvmBackend(const HostCpu& cpu) : scheduler_(cpu.info), generator_(cpu) {}

  const Scheduler& scheduler() const override { return scheduler_; }

  // One object file for all, since setting LLVM's passes up takes longer than a small kernel.
  std::vector<std::shared_ptr<const Launcher>> Compile(
      std::span<const ir::Function> functions) const override {
    if (functions.empty()) return {};
    std::vector<std::string> symbols(functions.size());
    for (size_t position = 0; position < functions.size(); ++position) {
      symbols[position] = KernelName(position);
    }
    const LoadedCode code =
        LoadObject(generator_.Generate(functions, CodeForm::kObjectFile), symbols);
    std::vector<std::shared_ptr<const Launcher>> launchers;
    for (size_t position = 0; position < functions.size(); ++position) {
      const auto entry = reinterpret_cast<KernelEntry>(code.addresses[position]);
      launchers.push_back(MakeHostLauncher(functions[position], entry, code.owner));
    }
    return launchers;
  }

  RoutineCode Compile(const prim::Call& call) const override {
    return std::visit([&](const auto& kind) { return CompileRoutine(kind, call); }, call.routine);
  }

  std::vector<std::string_view> listings() const override { return {"llvm", "asm"}; }

  std::string List(const ir::Function& function, std::string_view listing) const override {
    return generator_.Generate({&function, 1},
                               listing == "llvm" ? CodeForm::kLlvmIr : CodeForm::kAssembly);
  }

 private:
  CpuScheduler scheduler_;
  CodeGenerator generator_;
};

}  // namespace
}  // namespace llvm_backend

const Backend& HostBackend() {
  // Never destroyed, since other threads may still compile while the process exits.
  static const auto* const backend = new llvm_backend::LlvmBackend(llvm_backend::DetectHostCpu());
  return *backend;
}

}  // namespace cinn
