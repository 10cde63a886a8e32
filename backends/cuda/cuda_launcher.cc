#include "backends/cuda/cuda_launcher.h"

#include <algorithm>
#include <utility>

#include "backends/cuda/module.h"
#include "cinn/compile/backend.h"

namespace cinn::cuda_backend {
namespace {

bool IsArgument(const ir::Buffer& buffer) {
  return buffer.role == ir::Buffer::Role::kInput || buffer.role == ir::Buffer::Role::kOutput;
}

class CudaLauncher final : public Launcher {
 public:
  CudaLauncher(Kernel kernel, const ir::Function& function)
      : kernel_(std::move(kernel)),
        num_arguments_(std::ranges::count_if(function.buffers, IsArgument)),
        grid_{.blocks = function.tasks.count.constant(), .threads = function.threads} {}

  void Launch(void* const* arguments, Stream stream) const override {
    // The driver takes the address of each argument.
    std::vector<void*> parameters(num_arguments_);
    for (size_t i = 0; i < num_arguments_; ++i) {
      parameters[i] = static_cast<void*>(const_cast<void**>(&arguments[i]));
    }
    kernel_.LaunchWithAddresses(grid_, stream, parameters.data());
  }

 private:
  Kernel kernel_;
  size_t num_arguments_;
  Grid grid_;
};

}  // namespace

std::vector<std::shared_ptr<const Launcher>> LoadKernels(std::span<const ir::Function> functions,
                                                         const std::string& source,
                                                         const Gpu& gpu) {
  const Module module(source, gpu);
  std::vector<std::shared_ptr<const Launcher>> launchers;
  launchers.reserve(functions.size());
  for (size_t position = 0; position < functions.size(); ++position) {
    launchers.push_back(std::make_shared<const CudaLauncher>(module.Find(KernelName(position)),
                                                             functions[position]));
  }
  return launchers;
}

}  // namespace cinn::cuda_backend
