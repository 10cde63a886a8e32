#include "backends/llvm/machine_code.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/BuryPointer.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/PrettyStackTrace.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Scalar.h>

#include <array>
#include <optional>

#include "backends/llvm/codegen.h"
#include "backends/llvm/pass_selection.h"
#include "cinn/common/check.h"
#include "cinn/runtime/headroom.h"

namespace cinn::llvm_backend {
namespace {

// LLVM's passes keep a little from each module.
constexpr int kMaxPipelineRuns = 256;
constexpr size_t kMaxIdlePipelines = 16;

// LLVM cannot recover from a failed allocation, so it starts only with room for a few times what
// it has been seen to need.
constexpr int64_t kFixedBytes = int64_t{48} << 20;
constexpr int64_t kBytesPerValue = int64_t{32} << 10;

// LLVM is built without exceptions, so this one passes through it and destroys nothing.
class LlvmFailure : public InternalError {
 public:
  explicit LlvmFailure(std::string_view reason)
      : InternalError(Cat("LLVM failed: ", reason.substr(0, reason.find('\n')))) {}
};

void StartLlvm() {
  llvm::install_fatal_error_handler(
      [](void* /*data*/, const char* reason, bool /*is_crash*/) { throw LlvmFailure(reason); });
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  // Addresses are already a base, a counter and a constant. Searching for better ones takes up to
  // two thirds of the compile time. No other user of LLVM in the process sees this copy's options.
  const std::array options = {"cinn", "-disable-lsr"};
  Check(llvm::cl::ParseCommandLineOptions(options.size(), options.data(), "", &llvm::nulls()),
        "LLVM refuses our options");
}

std::unique_ptr<llvm::TargetMachine> MakeMachine(const HostCpu& cpu) {
  [[maybe_unused]] static const bool is_started = (StartLlvm(), true);
  const std::string triple = llvm::sys::getProcessTriple();
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (target == nullptr)
    throw TargetUnavailable(Cat("LLVM cannot compile for the host: ", problem));
  // The default options fuse only llvm.fmuladd, never a separate multiply and add.
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(triple, cpu.name, Join(cpu.features, ","), llvm::TargetOptions(),
                                  llvm::Reloc::PIC_, llvm::CodeModel::Small));
}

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

// A target machine and its passes, which serve one thread at a time.
class CodeGenerator::Pipeline {
 public:
  Pipeline(const HostCpu& cpu, CodeForm form)
      : machine_(MakeMachine(cpu)), vector_bytes_(cpu.info.vector_bytes), form_(form) {
    AddOptimizations(passes_, *machine_);
    if (form == CodeForm::kLlvmIr) return;
    const auto file_type = form == CodeForm::kAssembly ? llvm::CodeGenFileType::AssemblyFile
                                                       : llvm::CodeGenFileType::ObjectFile;
    Check(!machine_->addPassesToEmitFile(passes_, out_, nullptr, file_type), "LLVM emits no code");
  }

  int runs() const { return runs_; }

  std::string Run(const ir::Function& function) {
    llvm::LLVMContext& context = context_.emplace();
    context.setDiscardValueNames(form_ == CodeForm::kObjectFile);
    llvm::Module& module = module_.emplace("cinn", context);
    module.setTargetTriple(machine_->getTargetTriple().str());
    module.setDataLayout(machine_->createDataLayout());
    EmitKernel(module, function, kEntrySymbol, vector_bytes_);
    Verify(module);

    ++runs_;
    code_.clear();
    passes_.run(module);
    if (form_ == CodeForm::kLlvmIr) out_ << module;
    module_.reset();
    context_.reset();
    return std::string(code_);
  }

 private:
  std::unique_ptr<llvm::TargetMachine> machine_;
  int vector_bytes_;
  CodeForm form_;
  llvm::SmallString<0> code_;
  llvm::raw_svector_ostream out_{code_};
  SelectivePassManager passes_;
  int runs_ = 0;
  // These exist during a run. Passes that fail still point into them.
  std::optional<llvm::LLVMContext> context_;
  std::optional<llvm::Module> module_;
};

CodeGenerator::CodeGenerator(HostCpu cpu) : cpu_(std::move(cpu)) {}

CodeGenerator::~CodeGenerator() = default;

std::string CodeGenerator::Generate(const ir::Function& function, CodeForm form) const {
  const HeadroomClaim room(kFixedBytes + std::ssize(function.values) * kBytesPerValue,
                           "generating machine code");
  const bool is_pooled = form == CodeForm::kObjectFile;
  std::unique_ptr<Pipeline> pipeline =
      is_pooled ? TakePipeline() : std::make_unique<Pipeline>(cpu_, form);
  const void* const stack_trace = llvm::SavePrettyStackState();
  std::string code;
  try {
    code = pipeline->Run(function);
  } catch (const LlvmFailure&) {
    // Its passes stopped midway, and may not survive even their destruction.
    llvm::BuryPointer(std::move(pipeline));
    llvm::RestorePrettyStackState(stack_trace);
    throw;
  }
  const std::scoped_lock lock(mutex_);
  if (is_pooled && pipeline->runs() < kMaxPipelineRuns && idle_.size() < kMaxIdlePipelines) {
    idle_.push_back(std::move(pipeline));
  }
  return code;
}

std::unique_ptr<CodeGenerator::Pipeline> CodeGenerator::TakePipeline() const {
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    std::unique_ptr<Pipeline> pipeline = std::move(idle_.back());
    idle_.pop_back();
    return pipeline;
  }
  return std::make_unique<Pipeline>(cpu_, CodeForm::kObjectFile);
}

}  // namespace cinn::llvm_backend
