#include "cinn/runtime/threads.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "cinn/common/arithmetic.h"
#include "cinn/common/error.h"
#include "cinn/common/text.h"

namespace cinn {
namespace {

std::atomic<int> thread_count = 0;  // 0 until it is first set or read.

int64_t CoresInAffinity() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
  return std::thread::hardware_concurrency();
}

// A container sees its own group at the root of /sys/fs/cgroup. Without a quota, version 2 of that
// interface gives "max" and version 1 gives -1.
int64_t CoresInQuota() {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) {
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? CeilDiv(quota, period) : kMaxThreads;
}

int DefaultThreadCount() {
  const char* setting = std::getenv("CINN_NUM_THREADS");
  if (setting == nullptr || *setting == '\0') {
    const int64_t cores = std::min(CoresInAffinity(), CoresInQuota());
    return static_cast<int>(std::clamp<int64_t>(cores, 1, kMaxThreads));
  }
  const std::string_view text = setting;
  int count = 0;
  const char* end = std::from_chars(text.begin(), text.end(), count).ptr;
  if (end != text.end() || count < 1 || count > kMaxThreads) {
    throw InvalidArgument(
        Cat("CINN_NUM_THREADS must be a number from 1 to ", kMaxThreads, ", got '", text, "'"));
  }
  return count;
}

}  // namespace

int NumThreads() {
  int count = thread_count.load(std::memory_order_relaxed);
  if (count != 0) return count;
  thread_count.compare_exchange_strong(count, DefaultThreadCount());
  return thread_count.load();
}

void SetNumThreads(int count) {
  if (count < 1 || count > kMaxThreads) {
    throw InvalidArgument(Cat("the thread count must be from 1 to ", kMaxThreads, ", got ", count));
  }
  thread_count.store(count);
}

}  // namespace cinn
