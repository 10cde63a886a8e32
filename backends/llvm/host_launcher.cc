#include "backends/llvm/host_launcher.h"

#include <algorithm>
#include <array>
#include <vector>

#include "backends/llvm/routines/parallel.h"
#include "cinn/common/arithmetic.h"
#include "cinn/runtime/guard_pages.h"
#include "cinn/runtime/memory_pool.h"
#include "cinn/runtime/thread_pool.h"
#include "cinn/runtime/threads.h"

namespace cinn::llvm_backend {
namespace {

constexpr int64_t kMaxStackBytes = int64_t{32} << 10;

class HostLauncher final : public Launcher {
 public:
  HostLauncher(LaunchShape shape, std::shared_ptr<void> entry)
      : entry_(reinterpret_cast<KernelEntry>(entry.get())),
        code_(std::move(entry)),
        tasks_(shape.tasks),
        scratch_bytes_(shape.scratch_bytes),
        useful_threads_(static_cast<int>(std::clamp<double>(
            shape.cycles / kMinCyclesPerThread, 1, std::min<double>(tasks_, kMaxThreads)))) {}

  void Launch(void* const* arguments, Stream /*stream*/) const override {
    const int threads = useful_threads_ > 1 ? std::min(useful_threads_, NumThreads()) : 1;
    if (scratch_bytes_ > 0 && HasGuardPages()) [[unlikely]] {
      RunOnGuardedScratch(arguments, threads);
      return;
    }
    const std::shared_ptr<void> scratch =
        scratch_bytes_ > kMaxStackBytes ? Allocate(threads * scratch_bytes_) : nullptr;
    const Call call{this, arguments, static_cast<std::byte*>(scratch.get())};
    RunInParallel({.run = RunTasks, .context = &call, .count = tasks_, .threads = threads});
  }

 private:
  struct Call {
    const HostLauncher* launcher;
    void* const* arguments;
    std::byte* scratch;  // For all threads; null if it fits their stacks.
  };

  static void RunTasks(const void* context, int64_t begin, int64_t end, int thread) {
    const auto& [launcher, arguments, scratch] = *static_cast<const Call*>(context);
    alignas(kBufferAlignment) std::array<std::byte, kMaxStackBytes> stack;
    launcher->entry_(
        arguments, begin, end,
        scratch != nullptr ? scratch + thread * launcher->scratch_bytes_ : stack.data());
  }

  void RunOnGuardedScratch(void* const* arguments, int threads) const {
    std::vector<std::shared_ptr<void>> scratch(threads);
    for (std::shared_ptr<void>& block : scratch) block = AllocateGuarded(scratch_bytes_);
    ParallelFor(tasks_, threads, [&](int64_t begin, int64_t end, int thread) {
      entry_(arguments, begin, end, scratch[thread].get());
    });
  }

  KernelEntry entry_;
  std::shared_ptr<const void> code_;
  int64_t tasks_;
  int64_t scratch_bytes_;
  int useful_threads_;
};

}  // namespace

std::vector<int64_t> ScratchOffsets(const ir::Function& function) {
  std::vector<int64_t> offsets = {0};
  for (const ir::Buffer& buffer : function.buffers) {
    const bool is_scratch = buffer.role == ir::Buffer::Role::kScratch;
    const int64_t bytes = is_scratch ? buffer.size * SizeOf(buffer.dtype) : 0;
    offsets.push_back(offsets.back() + RoundUp(bytes, kBufferAlignment));
  }
  return offsets;
}

LaunchShape LaunchShapeOf(const ir::Function& function) {
  return {function.tasks.count.constant(), ScratchOffsets(function).back(), function.cycles};
}

std::shared_ptr<const Launcher> MakeHostLauncher(LaunchShape shape, std::shared_ptr<void> entry) {
  return std::make_shared<const HostLauncher>(shape, std::move(entry));
}

}  // namespace cinn::llvm_backend
