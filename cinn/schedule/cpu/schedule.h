// How a kernel runs on a CPU. Its outer axes become tasks for the threads, and each stage is
// vectorised along one of its loops. Candidate tilings are compared by a model of their cost.
#pragma once

#include <memory>

#include "cinn/fusion/closed_kernel.h"
#include "cinn/fusion/grouping.h"
#include "cinn/fusion/split.h"
#include "cinn/schedule/cpu/cpu_info.h"

namespace cinn::schedule {

inline constexpr int kNoAxis = -1;

struct ContractionSchedule;

struct FilterTile {
  int row_axis = kNoAxis;  // None if there is one row.
  int rows = 1;
  int tap_axis = kNoAxis;
  int taps = 1;  // Whose weights are in registers together.
};

struct StageSchedule {
  enum class Pattern : uint8_t {
    kPointwise,
    // The vector axis is a reduced one, and the lanes are combined at the end.
    kInnerReduction,
    // The lanes are different results, each accumulated in a register.
    kOuterReduction,
    // The same, but a whole row of results is accumulated in the cache, so memory is read in order.
    kOuterReductionByRows,
    // Copies square blocks, reading along the last loop but one, and writing along the last.
    kTranspose,
    // Keeps a tile of sums in registers: some rows, of `unroll` vectors each.
    kContraction,
    // Likewise for a filter.
    kFilter,
  };

  Pattern pattern = Pattern::kPointwise;
  int vector_axis = kNoAxis;  // None only if the stage has no loops.
  int lanes = 1;
  // How many vectors one iteration handles. In an outer reduction, how many rows.
  int unroll = 1;
  int vectors_in_row = 1;  // That an iteration of kOuterReductionByRows handles.
  bool has_wide_accumulators = false;
  // If above 1, so many iterations of a sum add up in their own dtype before they join its total.
  int narrow_iterations = 1;
  bool has_padded_destination = false;  // A transposition may then write whole blocks.
  // Cache lines to ask for at each point, for the stages and the task that follow.
  std::vector<fusion::Access> prefetches;
  std::shared_ptr<const ContractionSchedule> contraction;
  FilterTile filter;
};

struct Schedule {
  fusion::ClosedKernel kernel;  // After tiling: each point of its outer axes is a task.
  std::vector<StageSchedule> stages;
  std::vector<bool> is_streamed;  // For each buffer, whether stores may bypass the cache.
  double cycles = 0;              // On one thread.
};

Schedule ScheduleKernel(const fusion::ClosedKernel& kernel, const CpuInfo& cpu);

// The time that the kernel would take on a typical number of cores, split if need be.
fusion::Estimate EstimateKernel(const fusion::ClosedKernel& kernel, const CpuInfo& actual_cpu);

// How to cut a reduction that has too few results to keep the threads busy.
std::optional<fusion::Split> ChooseSplit(const fusion::ClosedKernel& kernel, const CpuInfo& cpu);

// Whether the first stage, which is on demand, is quicker there than as a kernel of its own.
bool GainsOnDemand(const fusion::ClosedKernel& kernel, const CpuInfo& cpu);

std::ostream& operator<<(std::ostream& out, const Schedule& schedule);

}  // namespace cinn::schedule
