#pragma once

#include "cinn/common/text.h"
#include "cinn/compile/scheduler.h"
#include "cinn/lower/gpu/contraction.h"
#include "cinn/lower/gpu/lower.h"
#include "cinn/schedule/gpu/contraction.h"
#include "cinn/schedule/gpu/schedule.h"

namespace cinn {

class GpuScheduler final : public Scheduler {
 public:
  explicit GpuScheduler(const schedule::GpuInfo& gpu) : gpu_(gpu) {}

  int64_t max_tile_bytes() const override { return schedule::gpu::MaxTileBytes(gpu_); }

  fusion::Estimate Estimate(const fusion::ClosedKernel& kernel) const override {
    if (const auto tiled = schedule::gpu::EstimateContraction(kernel, gpu_)) return *tiled;
    return schedule::gpu::EstimateKernel(kernel, gpu_);
  }

  std::optional<fusion::Split> ChooseSplit(const fusion::ClosedKernel& kernel) const override {
    if (schedule::gpu::RunsInTiles(kernel)) {
      return schedule::gpu::SplitContraction(kernel, gpu_);
    }
    return schedule::gpu::ChooseSplit(kernel, gpu_);
  }

  ir::Function Lower(const fusion::ClosedKernel& kernel) const override {
    if (schedule::gpu::RunsInTiles(kernel)) {
      return lower::gpu::LowerContraction(schedule::gpu::ScheduleContraction(kernel, gpu_));
    }
    return lower::gpu::LowerKernel(schedule::gpu::ScheduleKernel(kernel, gpu_));
  }

  std::string Describe(const fusion::ClosedKernel& kernel) const override {
    if (schedule::gpu::RunsInTiles(kernel)) {
      return Cat(schedule::gpu::ScheduleContraction(kernel, gpu_));
    }
    return Cat(schedule::gpu::ScheduleKernel(kernel, gpu_));
  }

 private:
  schedule::GpuInfo gpu_;
};

}  // namespace cinn
