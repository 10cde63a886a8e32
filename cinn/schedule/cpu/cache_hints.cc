#include "cinn/schedule/cpu/cache_hints.h"

namespace cinn::schedule {

void AddCacheHints(Schedule& schedule, const Traffic& traffic, const CpuInfo& cpu) {
  const fusion::ClosedKernel& kernel = schedule.kernel;
  const bool overflows_cache = traffic.bytes > static_cast<double>(cpu.last_level_bytes);
  for (fusion::BufferId id = 0; id < kernel.buffers.size(); ++id) {
    const bool is_output = kernel.buffers[id].role == fusion::KernelBuffer::Role::kOutput;
    const bool is_large = kernel.buffers[id].size * SizeOf(kernel.buffers[id].dtype) > cpu.l2_bytes;
    schedule.is_streamed.push_back(overflows_cache && is_output && is_large && !kernel.Loads(id));
  }
}

}  // namespace cinn::schedule
