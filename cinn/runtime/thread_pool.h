// Runs a kernel's tasks on several threads.
#pragma once

#include <cstdint>

namespace cinn {

// A job of `count` independent tasks.
struct ParallelJob {
  // Runs tasks [begin, end). `thread` is below `threads`, and no two callers share it at one time.
  // It must not throw.
  void (*run)(const void* context, int64_t begin, int64_t end, int thread);
  const void* context;
  int64_t count;
  int threads;  // The most that may work on it, the caller included.
};

// Returns when all tasks are done. The caller takes part, and does whatever no worker claims, so
// the job ends even if the workers are busy with another caller's job or were lost to a fork.
void RunInParallel(const ParallelJob& job);

}  // namespace cinn
