#include "backends/llvm/machine_code.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Scalar.h>

#include <array>

#include "backends/llvm/codegen.h"
#include "cinn/common/check.h"
#include "cinn/compile/backend.h"
#include "cinn/runtime/fork_safe_mutex.h"

namespace cinn::llvm_backend {
namespace {

// Lowering has vectorised and unrolled already, so little is left for LLVM to find.
void AddOptimizations(llvm::legacy::PassManager& passes, const llvm::TargetMachine& machine) {
  passes.add(llvm::createTargetTransformInfoWrapperPass(machine.getTargetIRAnalysis()));
  passes.add(llvm::createTypeBasedAAWrapperPass());
  passes.add(llvm::createSROAPass());
  passes.add(llvm::createEarlyCSEPass());
  passes.add(llvm::createLICMPass());
}

// The code generator would end the process on invalid IR.
void Verify(const llvm::Module& module) {
  std::string problems;
  llvm::raw_string_ostream out(problems);
  Check(!llvm::verifyModule(module, &out), "invalid LLVM IR: ", problems);
}

}  // namespace

CodeGenerator::CodeGenerator(const HostCpu& cpu) : vector_bytes_(cpu.info.vector_bytes) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  // Addresses are already a base, a counter and a constant. Searching for better ones takes up to
  // two thirds of the compile time. No other user of LLVM in the process sees this copy's options.
  const std::array options = {"cinn", "-disable-lsr"};
  Check(llvm::cl::ParseCommandLineOptions(options.size(), options.data(), "", &llvm::nulls()),
        "LLVM refuses our options");
  const std::string triple = llvm::sys::getProcessTriple();
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (target == nullptr)
    throw TargetUnavailable(Cat("LLVM cannot compile for the host: ", problem));
  // The default options fuse only llvm.fmuladd, never a separate multiply and add.
  machine_.reset(target->createTargetMachine(triple, cpu.name, Join(cpu.features, ","),
                                             llvm::TargetOptions(), llvm::Reloc::PIC_,
                                             llvm::CodeModel::Small));
}

CodeGenerator::~CodeGenerator() = default;

std::string CodeGenerator::Generate(std::span<const ir::Function> functions, CodeForm form) const {
  const std::scoped_lock lock(ForkSafeMutex<CodeGenerator>());
  llvm::LLVMContext context;
  context.setDiscardValueNames(form == CodeForm::kObjectFile);
  llvm::Module module("cinn", context);
  module.setTargetTriple(machine_->getTargetTriple().str());
  module.setDataLayout(machine_->createDataLayout());
  for (size_t position = 0; position < functions.size(); ++position) {
    EmitKernel(module, functions[position], KernelName(position), vector_bytes_);
  }
  Verify(module);

  llvm::SmallString<0> code;
  llvm::raw_svector_ostream out(code);
  {
    llvm::legacy::PassManager passes;
    AddOptimizations(passes, *machine_);
    if (form != CodeForm::kLlvmIr) {
      const auto file_type = form == CodeForm::kAssembly ? llvm::CodeGenFileType::AssemblyFile
                                                         : llvm::CodeGenFileType::ObjectFile;
      Check(!machine_->addPassesToEmitFile(passes, out, nullptr, file_type), "LLVM emits no code");
    }
    passes.run(module);
  }
  if (form == CodeForm::kLlvmIr) out << module;
  return std::string(code);
}

}  // namespace cinn::llvm_backend
