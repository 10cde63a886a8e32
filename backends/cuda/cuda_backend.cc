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

namespace cinn {
namespace cuda_backend {
namespace {

class NvrtcBackend final : public Backend {
 public:
  explicit NvrtcBackend(const Gpu& gpu) : gpu_(gpu), scheduler_(gpu.info) {}

  const Scheduler& scheduler() const override { return scheduler_; }

  Device* device() const override { return &CudaDevice::Get(gpu_.ordinal); }

  // One module for all, since starting NVRTC takes longer than a small kernel.
  std::vector<std::shared_ptr<const Launcher>> Compile(
      std::span<const ir::Function> functions) const override {
    if (functions.empty()) return {};
    return LoadKernels(functions, EmitSource(functions), gpu_);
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
  cuda_backend::CompileToCubin("__global__ void probe() {}", cuda_backend::QueryGpu(device));
}

}  // namespace cinn
