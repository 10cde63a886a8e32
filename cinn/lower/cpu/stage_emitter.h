// The code at the points of one stage, whatever loops surround it.
#pragma once

#include "cinn/lower/loops.h"
#include "cinn/schedule/cpu/schedule.h"

namespace cinn::lower {

class StageEmitter {
 public:
  // The values of the stage at one vector of points. Those that no lane changes are scalars.
  using Values = std::vector<ir::Value>;

  StageEmitter(ir::Builder& builder, const schedule::Schedule& kernel, size_t position,
               const schedule::CpuInfo& cpu);
  // For a stage that does part of the work of `owner`'s.
  StageEmitter(const StageEmitter& owner, const fusion::Stage& stage,
               const schedule::StageSchedule& schedule);

  ir::Builder& builder() const { return builder_; }
  const fusion::Stage& stage() const { return stage_; }
  const schedule::StageSchedule& schedule() const { return schedule_; }
  const schedule::CpuInfo& cpu() const { return cpu_; }
  const fusion::Axis& vector_axis() const;

  // `cone` is the stage, or the part of it that gives one value.
  Values Evaluate(const fusion::Stage& cone, const Point& point) const;

  // Computes the values at each point, and stores the results that are not reduced.
  std::vector<Values> Emit(const std::vector<Point>& group) const;

  void StoreResult(const fusion::Result& result, const Point& point, ir::Value value) const;

 private:
  void EmitPrefetches(const std::vector<Point>& group) const;

  ir::Builder& builder_;
  const fusion::Stage& stage_;
  const schedule::StageSchedule& schedule_;
  const std::vector<bool>& is_streamed_;
  const schedule::CpuInfo& cpu_;
};

}  // namespace cinn::lower
