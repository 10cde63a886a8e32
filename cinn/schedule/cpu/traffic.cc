#include "cinn/schedule/cpu/traffic.h"

#include <algorithm>
#include <numeric>

#include "cinn/schedule/cpu/machine_model.h"

namespace cinn::schedule {
namespace {

using fusion::Axis;
using fusion::ClosedKernel;
using fusion::Stage;
using fusion::TypedAccess;

// Starting a run elsewhere in memory costs as much as this many bytes of a run in progress.
constexpr double kRunStartBytes = 256;
constexpr double kForeseenRunStartBytes = 32;
constexpr int64_t kMaxForeseenRuns = 128;  // In a task.

// The elements that the loops go through with no gap larger than a cache line.
int64_t RunLength(const TypedAccess& access, std::vector<Axis> loops) {
  const auto stride_of = [&](const Axis& axis) { return std::abs(access.offset.Stride(axis.id)); };
  std::ranges::sort(loops, {}, stride_of);
  int64_t run = 1;
  for (const Axis& axis : loops) {
    if (!access.offset.IsLinearIn(axis.id)) {
      run *= axis.extent;
    } else if (stride_of(axis) <= run + kCacheLineBytes / SizeOf(access.dtype)) {
      run = std::max(run, stride_of(axis) * axis.extent);
    }
  }
  return run;
}

// Whether the prefetcher has each run ready. It hides the last-level cache's latency, not memory's.
bool AreRunsForeseen(const ClosedKernel& kernel, const TypedAccess& access,
                     const std::vector<Axis>& loops, int64_t run, const CpuInfo& cpu) {
  if (!cpu.follows_long_strides || access.is_gathered) return false;
  const auto has_conflicts = [&](const Axis& axis) {
    const int64_t stride = access.offset.Stride(axis.id) * SizeOf(access.dtype);
    return stride != 0 && SharesCacheSets(stride);
  };
  int64_t bytes = 0;
  for (const fusion::KernelBuffer& buffer : kernel.buffers) bytes += BytesOf(buffer);
  const int64_t runs = PointsTouched(access.offset, loops) / run;
  return bytes <= cpu.last_level_bytes && runs <= kMaxForeseenRuns &&
         std::ranges::none_of(loops, has_conflicts);
}

// A run costs nothing to start if it is the task's only one and the next task continues it.
double SlowdownFromRuns(const ClosedKernel& kernel, const TypedAccess& access,
                        const std::vector<Axis>& loops, int64_t run, const CpuInfo& cpu) {
  const bool continues =
      kernel.outer.empty() || std::abs(access.offset.Stride(kernel.outer.back().id)) <= run;
  if (run >= PointsTouched(access.offset, loops) && continues) return 1;
  const int64_t bytes = std::max<int64_t>(run * SizeOf(access.dtype), kCacheLineBytes / 2);
  const double start =
      AreRunsForeseen(kernel, access, loops, run, cpu) ? kForeseenRunStartBytes : kRunStartBytes;
  return 1 + start / static_cast<double>(bytes);
}

// Memory moves whole lines, so a task that skips elements moves those too. A load loses nothing
// if the next task needs them, and finds them in the cache. That task may run on another core,
// though, which would take the lines away from a store.
double SlowdownFromGaps(const ClosedKernel& kernel, const TypedAccess& access,
                        const std::vector<Axis>& loops, int64_t run, const CpuInfo& cpu) {
  std::vector<Axis> in_run;
  std::ranges::copy_if(loops, std::back_inserter(in_run), [&](const Axis& axis) {
    return std::abs(access.offset.Stride(axis.id)) < run;
  });
  const double spread = Real(run) / Real(PointsTouched(access.offset, in_run));
  if (access.is_gathered || spread <= 1) return 1;
  const int64_t next = kernel.outer.empty() ? run : access.offset.Stride(kernel.outer.back().id);
  const double bytes = Real(PointsTouched(access.offset, loops) * SizeOf(access.dtype)) * spread;
  const bool is_reused = Real(std::abs(next)) < spread && bytes <= Real(cpu.l2_bytes / 2);
  return is_reused && !access.is_store ? 1 : spread;
}

// The sum over the buffers of the most that any one access to it yields.
template <typename Measure>
double SumOfMaxima(const ClosedKernel& kernel, Measure measure) {
  std::vector<double> maxima(kernel.buffers.size());
  for (const Stage& stage : kernel.stages) {
    for (const TypedAccess& access : stage.accesses()) {
      maxima[access.buffer] = std::max(maxima[access.buffer], measure(stage, access));
    }
  }
  return std::accumulate(maxima.begin(), maxima.end(), 0.0);
}

double BytesInTask(const Stage& stage, const TypedAccess& access) {
  return static_cast<double>(PointsTouched(access, stage.loops()) * SizeOf(access.dtype));
}

}  // namespace

int64_t BytesPerPoint(const ClosedKernel& kernel, int id) {
  const double bytes = SumOfMaxima(kernel, [&](const Stage& stage, const TypedAccess& access) {
    const bool is_new =
        kernel.IsTile(access.buffer) || access.is_gathered || access.offset.DependsOn(id);
    return is_new ? BytesInTask(stage, access) : 0;
  });
  return std::max<int64_t>(1, static_cast<int64_t>(bytes));
}

Traffic MeasureTraffic(const ClosedKernel& kernel, const CpuInfo& cpu) {
  const auto bytes_of = [&](const Stage& stage, const TypedAccess& access) {
    if (kernel.IsTile(access.buffer)) return 0.0;
    return BytesInTask(stage, access) * static_cast<double>(PointsTouched(access, kernel.outer));
  };
  const auto cycles_of = [&](const Stage& stage, const TypedAccess& access) {
    const double bytes = bytes_of(stage, access);
    if (bytes <= static_cast<double>(cpu.l1_bytes)) return bytes / kBytesPerCycle;
    const std::vector<Axis> loops = stage.loops();
    const int64_t run = RunLength(access, loops);
    return bytes / kBytesPerCycle *
           std::max(SlowdownFromRuns(kernel, access, loops, run, cpu),
                    SlowdownFromGaps(kernel, access, loops, run, cpu));
  };
  Traffic traffic{.bytes = SumOfMaxima(kernel, bytes_of), .cycles = SumOfMaxima(kernel, cycles_of)};
  traffic.has_short_runs = traffic.cycles > 1.5 * traffic.bytes / kBytesPerCycle;
  if (SumOfMaxima(kernel, BytesInTask) > static_cast<double>(cpu.l2_bytes)) {
    // Too much for the cache, so each stage brings in its operands again.
    traffic.cycles = 0;
    for (const Stage& stage : kernel.stages) {
      for (const TypedAccess& access : stage.accesses()) traffic.cycles += cycles_of(stage, access);
    }
  }
  return traffic;
}

}  // namespace cinn::schedule
