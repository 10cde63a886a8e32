#include "cinn/frontend/backends.h"

#include "backends/cuda/cuda_backend.h"
#include "backends/cuda/nvrtc.h"
#include "backends/llvm/host_backend.h"
#include "cinn/common/error.h"
#include "cinn/compile/backend.h"
#include "cinn/runtime/fork_delay.h"

namespace cinn {
namespace {

// A function that only discarded `if constexpr` branches name need not be linked.
constexpr bool kHasHostBackend = CINN_WITH_LLVM;
constexpr bool kHasCudaBackend = CINN_WITH_CUDA;

void CheckIsThisMachine(const Target& target) {
  if (target.is_cuda()) {
    if (target.device < 0) throw InvalidArgument("the target's device must not be negative");
    return;
  }
  if (!target.defined()) {
    throw InvalidArgument("the target's os, arch or bits is unknown; use the host target");
  }
  // CINN's default host target says X86 on every processor.
  Target host = HostTarget();
  if (target.arch == Target::Arch::kX86) host.arch = target.arch;
  if (target != host) {
    throw TargetUnavailable("the target is not the machine that this process runs on");
  }
}

}  // namespace

const Backend& BackendFor(const Target& target) {
  const ForkDelay delay;
  CheckIsThisMachine(target);
  if (target.is_cuda()) {
    if constexpr (kHasCudaBackend) return CudaBackend(target.device);
    throw TargetUnavailable("this build of cinn has no CUDA backend; use the host target");
  }
  if constexpr (kHasHostBackend) return HostBackend();
  throw TargetUnavailable("this build of cinn has no host backend; use the CUDA target");
}

const Backend& ListingBackendFor(const Target& target) {
  const ForkDelay delay;
  CheckIsThisMachine(target);
  if constexpr (kHasCudaBackend) {
    if (target.is_cuda()) return CudaListingBackend(target.device);
  }
  return BackendFor(target);
}

void CheckTargetWorks(const Target& target) {
  const ForkDelay delay;
  BackendFor(target);
  if constexpr (kHasCudaBackend) {
    if (target.is_cuda()) CheckCudaWorks(target.device);
  }
}

Device& DeviceFor(const Target& target) { return *BackendFor(target).device(); }

void SetNvrtcFolders([[maybe_unused]] const std::vector<std::string>& folders) {
  if constexpr (kHasCudaBackend) cuda_backend::SetNvrtcFolders(folders);
}

}  // namespace cinn
