// Runs LLVM's optimiser and code generator.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "backends/llvm/host_cpu.h"
#include "cinn/ir/ir.h"

namespace cinn::llvm_backend {

enum class CodeForm : uint8_t { kLlvmIr, kAssembly, kObjectFile };

inline constexpr const char* kEntrySymbol = "kernel0";

// Sets up nothing of LLVM until it is first used. Several threads may use it at once, under
// a ForkDelay.
class CodeGenerator {
 public:
  explicit CodeGenerator(HostCpu cpu);
  ~CodeGenerator();

  // The code defines kEntrySymbol. It depends on nothing that was generated before. An error that
  // is fatal to LLVM is an InternalError.
  std::string Generate(const ir::Function& function, CodeForm form) const;

 private:
  class Pipeline;

  std::unique_ptr<Pipeline> TakePipeline() const;

  HostCpu cpu_;
  mutable std::mutex mutex_;
  // For object files. Setting one up takes longer than compiling a small kernel.
  mutable std::vector<std::unique_ptr<Pipeline>> idle_;
};

}  // namespace cinn::llvm_backend
