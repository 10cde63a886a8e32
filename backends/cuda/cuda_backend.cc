#include "backends/cuda/cuda_backend.h"

#include <map>

#include "backends/cuda/codegen.h"
#include "backends/cuda/cuda_device.h"
#include "backends/cuda/cuda_launcher.h"
#include "backends/cuda/device_code.h"
#include "backends/cuda/routines/routines.h"
#include "cinn/common/error.h"
#include "cinn/compile/backend.h"
#include "cinn/compile/gpu_scheduler.h"
#include "cinn/compile/parallel_jobs.h"

namespace cinn {
namespace cuda_backend {
namespace {

// Starting NVRTC takes as long as compiling some 150 values, so small kernels share a module.
constexpr int64_t kMinValuesPerModule = 500;

class NvrtcBackend final : public Backend {
 public:
  explicit NvrtcBackend(const Gpu& gpu) : gpu_(gpu), scheduler_(gpu.info) {}

  const Scheduler& scheduler() const override { return scheduler_; }

  Device* device() const override { return &CudaDevice::Get(gpu_.ordinal); }

  std::vector<KernelCode> Compile(std::span<const fusion::ClosedKernel> kernels) const override {
    std::vector<ir::Function> functions;
    functions.reserve(kernels.size());
    std::vector<size_t> starts;   // Of each module's functions, and then their end.
    std::vector<int64_t> values;  // In each module.
    for (const fusion::ClosedKernel& kernel : kernels) {
      if (values.empty() || values.back() >= kMinValuesPerModule) {
        starts.push_back(functions.size());
        values.push_back(0);
      }
      values.back() +=
          std::ssize(functions.emplace_back(LowerAndVerify(kernel, scheduler_)).values);
    }
    starts.push_back(functions.size());

    std::vector<KernelCode> code(kernels.size());
    RunJobs(values, [&](size_t module) {
      const size_t start = starts[module];
      const auto members = std::span(functions).subspan(start, starts[module + 1] - start);
      const auto launchers = LoadKernels(members, EmitSource(members), gpu_);
      for (size_t i = 0; i < members.size(); ++i)
        code[start + i] = {launchers[i], members[i].cycles};
    });
    return code;
  }

  RoutineCode Compile(const prim::Call& call) const override {
    return std::visit([&](const auto& kind) { return CompileRoutine(kind, call, gpu_); },
                      call.routine);
  }

  std::vector<std::string_view> listings() const override { return {"cuda", "ptx"}; }

  std::string List(const ir::Function& function, std::string_view listing) const override {
    const std::string source = EmitSource({&function, 1});
    return listing == "cuda" ? source : CompileToPtx(source, gpu_);
  }

 private:
  Gpu gpu_;
  GpuScheduler scheduler_;
};

}  // namespace
}  // namespace cuda_backend

using cuda_backend::NvrtcBackend;

const Backend& CudaBackend(int device) {
  // This throws in a forked child, which may have inherited the mutex locked.
  const cuda_backend::Gpu gpu = cuda_backend::QueryGpu(device);
  static std::mutex mutex;
  // Never destroyed, since other threads may still compile while the process exits.
  static auto* const backends = new std::map<int, NvrtcBackend>;
  const std::scoped_lock lock(mutex);
  return backends->try_emplace(device, gpu).first->second;
}

const Backend& CudaListingBackend(int device) {
  try {
    cuda_backend::GetDriver();
  } catch (const TargetUnavailable&) {
    static const auto* const assumed = new NvrtcBackend(cuda_backend::Gpu());
    return *assumed;
  }
  return CudaBackend(device);
}

void CheckCudaWorks(int device) {
  // A cubin from the disk would not show that NVRTC works.
  cuda_backend::CompileToCubin("__global__ void probe() {}", cuda_backend::QueryGpu(device),
                               DiskCache());
}

}  // namespace cinn
