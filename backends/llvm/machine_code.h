// Runs LLVM's optimiser and code generator.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "backends/llvm/host_cpu.h"
#include "cinn/ir/ir.h"

namespace llvm {
class TargetMachine;
}

namespace cinn::llvm_backend {

enum class CodeForm : uint8_t { kLlvmIr, kAssembly, kObjectFile };

class CodeGenerator {
 public:
  explicit CodeGenerator(const HostCpu& cpu);
  ~CodeGenerator();

  // Calls from several threads take turns.
  std::string Generate(std::span<const ir::Function> functions, CodeForm form) const;

 private:
  std::unique_ptr<llvm::TargetMachine> machine_;
  int vector_bytes_;
};

}  // namespace cinn::llvm_backend
