// Shares the work of one compilation among threads.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

namespace cinn {

// Calls `job` with each position in `costs`, the costliest first, on up to NumThreads() threads,
// the caller's included. If jobs throw, the caller gets what it would have got with one thread, and
// later jobs may not run.
//
// The threads end with the call, so a forked child misses none, and the pool that runs kernels
// stays free for other callers. The caller's ForkDelay covers the jobs, which must not make one.
void RunJobs(std::span<const int64_t> costs, const std::function<void(size_t position)>& job);

}  // namespace cinn
