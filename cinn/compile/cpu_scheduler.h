#pragma once

#include "cinn/common/text.h"
#include "cinn/compile/scheduler.h"
#include "cinn/lower/cpu/lower.h"
#include "cinn/schedule/cpu/contraction_model.h"
#include "cinn/schedule/cpu/schedule.h"

namespace cinn {

class CpuScheduler final : public Scheduler {
 public:
  explicit CpuScheduler(const schedule::CpuInfo& cpu) : cpu_(cpu) {}

  int64_t max_tile_bytes() const override { return INT64_MAX; }
  bool skips_zero_terms() const override { return true; }
  bool keeps_channels_in_blocks() const override { return true; }
  bool rearranges_factors() const override { return true; }

  fusion::Estimate Estimate(const fusion::ClosedKernel& kernel) const override {
    return schedule::EstimateKernel(kernel, cpu_);
  }

  std::optional<fusion::Split> ChooseSplit(const fusion::ClosedKernel& kernel) const override {
    return schedule::ChooseSplit(kernel, cpu_);
  }

  bool GainsOnDemand(const fusion::ClosedKernel& kernel) const override {
    return schedule::GainsOnDemand(kernel, cpu_);
  }

  int64_t PanelWidth(DType dtype, int64_t columns, bool has_taps) const override {
    return schedule::PanelWidth(dtype, columns, has_taps, cpu_);
  }

  ir::Function Lower(const fusion::ClosedKernel& kernel) const override {
    return lower::LowerKernel(schedule::ScheduleKernel(kernel, cpu_), cpu_);
  }

  std::string Describe(const fusion::ClosedKernel& kernel) const override {
    return Cat(schedule::ScheduleKernel(kernel, cpu_));
  }

 private:
  schedule::CpuInfo cpu_;
};

}  // namespace cinn
