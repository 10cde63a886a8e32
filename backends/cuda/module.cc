#include "backends/cuda/module.h"

#include <algorithm>

#include "backends/cuda/context.h"
#include "backends/cuda/cuda_device.h"
#include "backends/cuda/device_code.h"

namespace cinn::cuda_backend {

void Kernel::LaunchWithAddresses(Grid grid, Stream stream, void** addresses) const {
  if (grid.blocks == 0) return;
  const auto blocks = static_cast<unsigned>(std::min<int64_t>(grid.blocks, max_blocks_));
  CINN_CUDA_CALL(cuLaunchKernel, function_, blocks, 1, 1, grid.threads, 1, 1, 0,
                 static_cast<CUstream>(stream.handle), addresses, nullptr);
}

Module::Module(const std::string& source, const Gpu& gpu)
    : context_(CudaDevice::Get(gpu.ordinal).context()), max_blocks_(gpu.max_grid_blocks) {
  const std::shared_ptr<const std::string> cubin = CompileToCubin(source, gpu, UserDiskCache());
  const ContextScope scope(context_);
  if (const auto set_source = GetDriver().cinnEmulatorSetNextSource) set_source(source.c_str());
  CUmodule loaded = nullptr;
  CINN_CUDA_CALL(cuModuleLoadData, &loaded, cubin->data());
  module_.reset(loaded, [context = context_](CUmodule unused) {
    ReleaseInContext(context, [&] {
      CINN_CUDA_CALL(cuCtxSynchronize);  // Its kernels may still be queued on any stream.
      CINN_CUDA_CALL(cuModuleUnload, unused);
    });
  });
}

Kernel Module::Find(const std::string& name) const {
  const ContextScope scope(context_);
  Kernel kernel;
  kernel.module_ = module_;
  kernel.max_blocks_ = max_blocks_;
  CINN_CUDA_CALL(cuModuleGetFunction, &kernel.function_, module_.get(), name.c_str());
  return kernel;
}

}  // namespace cinn::cuda_backend
