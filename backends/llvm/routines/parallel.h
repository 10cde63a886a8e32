// How routines share their work among the host's threads.
#pragma once

#include <cstdint>

#include "cinn/runtime/thread_pool.h"

namespace cinn::llvm_backend {

// Less work than this does not repay waking another thread.
inline constexpr double kMinCyclesPerThread = 12000;

// How many threads `tasks` tasks repay, if they take about `cycles` in all. At least 1. It follows
// NumThreads(), so ask once in each launch, and let no result depend on it.
int ThreadsFor(int64_t tasks, double cycles);

// As RunInParallel, but the job may throw. Tasks that have not begun are then dropped, and the
// first exception reaches the caller once all threads have stopped.
void RunInParallelOrThrow(const ParallelJob& job);

// Calls `body(begin, end, thread)` on ranges that cover [0, count). `thread` is below `threads`,
// and no two calls share it at one time. `body` may throw.
template <typename Body>
void ParallelFor(int64_t count, int threads, const Body& body) {
  const auto run = [](const void* context, int64_t begin, int64_t end, int thread) {
    (*static_cast<const Body*>(context))(begin, end, thread);
  };
  RunInParallelOrThrow({.run = run, .context = &body, .count = count, .threads = threads});
}

}  // namespace cinn::llvm_backend
