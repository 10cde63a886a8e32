#include "backends/cuda/cuda_launcher.h"

#include <algorithm>

#include "backends/cuda/context.h"
#include "backends/cuda/cuda_device.h"
#include "cinn/compile/backend.h"

namespace cinn::cuda_backend {
namespace {

class Module {
 public:
  Module(CUcontext context, const std::string& source, const std::string& cubin)
      : context_(context) {
    if (const auto set_source = GetDriver().cinnEmulatorSetNextSource) set_source(source.c_str());
    CINN_CUDA_CALL(cuModuleLoadData, &module_, cubin.data());
  }
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  ~Module() {
    ReleaseInContext(context_, [&] {
      CINN_CUDA_CALL(cuCtxSynchronize);  // Its kernels may still be queued on any stream.
      CINN_CUDA_CALL(cuModuleUnload, module_);
    });
  }

  CUfunction Kernel(size_t position) const {
    CUfunction kernel = nullptr;
    CINN_CUDA_CALL(cuModuleGetFunction, &kernel, module_, KernelName(position).c_str());
    return kernel;
  }

 private:
  CUcontext context_;
  CUmodule module_ = nullptr;
};

bool IsArgument(const ir::Buffer& buffer) {
  return buffer.role == ir::Buffer::Role::kInput || buffer.role == ir::Buffer::Role::kOutput;
}

class CudaLauncher final : public Launcher {
 public:
  CudaLauncher(std::shared_ptr<const Module> module, size_t position, const ir::Function& function,
               const Gpu& gpu)
      : module_(std::move(module)),
        kernel_(module_->Kernel(position)),
        num_arguments_(std::ranges::count_if(function.buffers, IsArgument)),
        // A kernel strides over the tasks that its grid does not cover.
        blocks_(std::min<int64_t>(function.tasks.count.constant(), gpu.max_grid_blocks)),
        threads_(function.threads) {}

  void Launch(void* const* arguments, Stream stream) const override {
    if (blocks_ == 0) return;
    // The driver takes the address of each argument.
    std::vector<void*> parameters(num_arguments_);
    for (size_t i = 0; i < num_arguments_; ++i) {
      parameters[i] = static_cast<void*>(const_cast<void**>(&arguments[i]));
    }
    CINN_CUDA_CALL(cuLaunchKernel, kernel_, blocks_, 1, 1, threads_, 1, 1, 0,
                   static_cast<CUstream>(stream.handle), parameters.data(), nullptr);
  }

 private:
  std::shared_ptr<const Module> module_;
  CUfunction kernel_;
  size_t num_arguments_;
  unsigned blocks_;
  unsigned threads_;
};

}  // namespace

std::vector<std::shared_ptr<const Launcher>> LoadKernels(std::span<const ir::Function> functions,
                                                         const std::string& source,
                                                         const std::string& cubin, const Gpu& gpu) {
  CUcontext context = CudaDevice::Get(gpu.ordinal).context();
  const ContextScope scope(context);
  const auto module = std::make_shared<const Module>(context, source, cubin);
  std::vector<std::shared_ptr<const Launcher>> launchers;
  launchers.reserve(functions.size());
  for (size_t position = 0; position < functions.size(); ++position) {
    launchers.push_back(
        std::make_shared<const CudaLauncher>(module, position, functions[position], gpu));
  }
  return launchers;
}

}  // namespace cinn::cuda_backend
