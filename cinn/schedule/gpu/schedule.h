// How a kernel runs on a GPU. A group of threads works on each outer point, and a block holds
// several groups. The members of a group share the points of each stage's loops.
#pragma once

#include "cinn/fusion/closed_kernel.h"
#include "cinn/fusion/grouping.h"
#include "cinn/fusion/split.h"
#include "cinn/schedule/gpu/gpu_info.h"

namespace cinn::schedule::gpu {

// All counts are powers of two, and a block has at least a warp of threads.
struct BlockLayout {
  // Whether neighbouring threads are in neighbouring groups, for operands that are contiguous along
  // the last outer axis. Otherwise they are members of one group.
  bool is_by_columns = false;
  int groups = 1;
  int members = 1;
  int lanes = 1;  // Neighbouring outer points that one group takes as a vector. By columns only.

  int threads() const { return groups * members; }
  // From one member of a group to the next.
  int member_stride() const { return is_by_columns ? groups : 1; }
  // How many members of a group are in one warp.
  int members_in_warp() const;
};

struct StageSchedule {
  // Whether the members share the reduced axes. Otherwise they share the inner ones.
  bool shares_reduced = false;
  int lanes = 1;   // Neighbouring points of the last shared axis that a member takes at each step.
  int unroll = 1;  // Steps in one iteration. If that is all of them, there is no loop.
  bool has_wide_accumulators = false;

  const std::vector<fusion::Axis>& SharedAxes(const fusion::Stage& stage) const {
    return shares_reduced ? stage.reduced : stage.inner;
  }
};

struct Schedule {
  fusion::ClosedKernel kernel;
  BlockLayout layout;
  std::vector<StageSchedule> stages;
  // For each buffer. Such a tile is never stored, and such an input is loaded only once.
  std::vector<bool> is_in_registers;
  double cycles = 0;

  int64_t blocks() const;
  // How many times each member goes through the body of a stage's shared loops.
  int64_t StepsOf(size_t stage) const;
  DType AccumulatorType(size_t stage, const fusion::Result& result) const;
};

// The tile bytes of one outer point for which a schedule is sure to exist.
int64_t MaxTileBytes(const GpuInfo& gpu);

Schedule ScheduleKernel(const fusion::ClosedKernel& kernel, const GpuInfo& gpu);
fusion::Estimate EstimateKernel(const fusion::ClosedKernel& kernel, const GpuInfo& gpu);
std::optional<fusion::Split> ChooseSplit(const fusion::ClosedKernel& kernel, const GpuInfo& gpu);

std::ostream& operator<<(std::ostream& out, const Schedule& schedule);

}  // namespace cinn::schedule::gpu
