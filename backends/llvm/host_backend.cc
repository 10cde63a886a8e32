#include "backends/llvm/host_backend.h"

#include <algorithm>

#include "backends/llvm/host_launcher.h"
#include "backends/llvm/jit.h"
#include "backends/llvm/machine_code.h"
#include "backends/llvm/routines/routines.h"
#include "cinn/compile/backend.h"
#include "cinn/compile/cpu_scheduler.h"
#include "cinn/compile/disk_cache.h"
#include "cinn/compile/parallel_jobs.h"

namespace cinn {
namespace llvm_backend {
namespace {

// All that a kernel's code depends on, besides the kernel and the build, which includes LLVM.
std::string Identify(const HostCpu& cpu) {
  // Naming every field makes a new one fail to compile until it is part of the text.
  const auto& [name, features, info] = cpu;
  const auto& [vector_bytes, vector_registers, l1_bytes, l2_bytes, last_level_bytes,
               min_masked_bytes, has_fast_masked_stores, has_fast_streaming_stores,
               follows_long_strides, has_mul_add, has_scale_by_power_of_two] = info;
  const std::vector<int64_t> numbers = {vector_bytes,
                                        vector_registers,
                                        l1_bytes,
                                        l2_bytes,
                                        last_level_bytes,
                                        min_masked_bytes,
                                        has_fast_masked_stores,
                                        has_fast_streaming_stores,
                                        follows_long_strides,
                                        has_mul_add,
                                        has_scale_by_power_of_two};
  return Cat("host ", name, " ", Join(features, ""), " ", Join(numbers), "\n");
}

// A kernel is kept as the bytes of its LaunchShape, followed by its object file.
std::string Pack(LaunchShape shape, const std::string& object) {
  return std::string(reinterpret_cast<const char*>(&shape), sizeof(shape)) + object;
}

KernelCode Load(std::string_view packed) {
  LaunchShape shape{};
  packed.copy(reinterpret_cast<char*>(&shape), sizeof(shape));
  return {MakeHostLauncher(shape, LoadObject(packed.substr(sizeof(shape)), kEntrySymbol)),
          shape.cycles};
}

class LlvmBackend final : public Backend {
 public:
  explicit LlvmBackend(const HostCpu& cpu)
      : scheduler_(cpu.info), generator_(cpu), identity_(Identify(cpu)) {}

  const Scheduler& scheduler() const override { return scheduler_; }

  // Each kernel is an object file of its own. A cached one is neither scheduled nor lowered.
  std::vector<KernelCode> Compile(std::span<const fusion::ClosedKernel> kernels) const override {
    const DiskCache& cache = UserDiskCache();
    std::vector<KernelCode> code(kernels.size());
    std::vector<size_t> missing;
    std::vector<int64_t> costs;
    for (size_t position = 0; position < kernels.size(); ++position) {
      if (const auto packed = cache.Find(KeyOf(kernels[position]))) {
        code[position] = Load(*packed);
      } else {
        missing.push_back(position);
        costs.push_back(CompileCost(kernels[position]));
      }
    }
    RunJobs(costs, [&](size_t job) {
      const fusion::ClosedKernel& kernel = kernels[missing[job]];
      const ir::Function function = LowerAndVerify(kernel, scheduler_);
      const std::string packed =
          Pack(LaunchShapeOf(function), generator_.Generate(function, CodeForm::kObjectFile));
      code[missing[job]] = Load(packed);
      cache.Add(KeyOf(kernel), packed);
    });
    return code;
  }

  RoutineCode Compile(const prim::Call& call) const override {
    return std::visit([&](const auto& kind) { return CompileRoutine(kind, call); }, call.routine);
  }

  std::vector<std::string_view> listings() const override { return {"llvm", "asm"}; }

  std::string List(const ir::Function& function, std::string_view listing) const override {
    return generator_.Generate(function,
                               listing == "llvm" ? CodeForm::kLlvmIr : CodeForm::kAssembly);
  }

 private:
  std::string KeyOf(const fusion::ClosedKernel& kernel) const { return Cat(identity_, kernel); }

  // Only to start long jobs first. A contraction is unrolled into many copies of little code.
  static int64_t CompileCost(const fusion::ClosedKernel& kernel) {
    const auto contractions = std::ranges::count_if(kernel.stages, &fusion::Stage::is_contraction);
    return kernel.cost() + contractions * fusion::kMaxKernelCost / 4;
  }

  CpuScheduler scheduler_;
  CodeGenerator generator_;
  std::string identity_;
};

}  // namespace
}  // namespace llvm_backend

const Backend& HostBackend() {
  // Never destroyed, since other threads may still compile while the process exits.
  static const auto* const backend = new llvm_backend::LlvmBackend(llvm_backend::DetectHostCpu());
  return *backend;
}

std::unique_ptr<const Backend> MakeHostBackend(const schedule::CpuInfo& info) {
  llvm_backend::HostCpu cpu = llvm_backend::DetectHostCpu();
  cpu.info = info;
  return std::make_unique<const llvm_backend::LlvmBackend>(cpu);
}

}  // namespace cinn
