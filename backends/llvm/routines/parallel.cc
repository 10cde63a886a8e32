#include "backends/llvm/routines/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>

#include "cinn/runtime/threads.h"

namespace cinn::llvm_backend {
namespace {

struct GuardedJob {
  const ParallelJob& job;
  mutable std::atomic<bool> has_failed = false;
  mutable std::exception_ptr failure;
};

void RunGuarded(const void* context, int64_t begin, int64_t end, int thread) {
  const auto& guarded = *static_cast<const GuardedJob*>(context);
  if (guarded.has_failed.load(std::memory_order_relaxed)) return;
  try {
    guarded.job.run(guarded.job.context, begin, end, thread);
  } catch (...) {
    if (!guarded.has_failed.exchange(true)) guarded.failure = std::current_exception();
  }
}

}  // namespace

int ThreadsFor(int64_t tasks, double cycles) {
  const double useful = std::min(cycles / kMinCyclesPerThread, static_cast<double>(tasks));
  return useful < 2 ? 1 : static_cast<int>(std::min<double>(useful, NumThreads()));
}

void RunInParallelOrThrow(const ParallelJob& job) {
  if (job.count == 0) return;
  const GuardedJob guarded{.job = job};
  RunInParallel(
      {.run = RunGuarded, .context = &guarded, .count = job.count, .threads = job.threads});
  if (guarded.failure) std::rethrow_exception(guarded.failure);
}

}  // namespace cinn::llvm_backend
