#include "cinn/lower/cpu/stage_emitter.h"

#include <algorithm>

#include "cinn/lower/cpu/memory.h"
#include "cinn/lower/values.h"

namespace cinn::lower {

StageEmitter::StageEmitter(ir::Builder& builder, const schedule::Schedule& kernel, size_t position,
                           const schedule::CpuInfo& cpu)
    : builder_(builder),
      stage_(kernel.kernel.stages[position]),
      schedule_(kernel.stages[position]),
      is_streamed_(kernel.is_streamed),
      cpu_(cpu) {}

StageEmitter::StageEmitter(const StageEmitter& owner, const fusion::Stage& stage,
                           const schedule::StageSchedule& schedule)
    : builder_(owner.builder_),
      stage_(stage),
      schedule_(schedule),
      is_streamed_(owner.is_streamed_),
      cpu_(owner.cpu_) {}

const fusion::Axis& StageEmitter::vector_axis() const {
  const fusion::Axis* inner = fusion::FindAxis(stage_.inner, schedule_.vector_axis);
  return inner != nullptr ? *inner : *fusion::FindAxis(stage_.reduced, schedule_.vector_axis);
}

StageEmitter::Values StageEmitter::Evaluate(const fusion::Stage& cone, const Point& point) const {
  const auto load = [&](const fusion::Access& access) {
    return Load(builder_, access, point, cpu_);
  };
  return EmitValues(builder_, cone, point, load, MathFeatures{cpu_.has_scale_by_power_of_two});
}

std::vector<StageEmitter::Values> StageEmitter::Emit(const std::vector<Point>& group) const {
  EmitPrefetches(group);
  std::vector<Values> values(group.size());
  builder_.Interleave(group.size(),
                      [&](size_t member) { values[member] = Evaluate(stage_, group[member]); });
  for (const fusion::Result& result : stage_.results) {
    if (result.combiner) continue;
    for (size_t member = 0; member < group.size(); ++member) {
      StoreResult(result, group[member], values[member][result.value]);
    }
  }
  return values;
}

void StageEmitter::StoreResult(const fusion::Result& result, const Point& point,
                               ir::Value value) const {
  Store(builder_, result.destination, point, value.Cast(result.dtype), cpu_,
        is_streamed_[result.destination.buffer]);
}

void StageEmitter::EmitPrefetches(const std::vector<Point>& group) const {
  for (const fusion::Access& line : schedule_.prefetches) {
    const int line_length = schedule::kCacheLineBytes / SizeOf(builder_.buffer(line.buffer).dtype);
    const size_t vectors_per_line = std::max(1, line_length / schedule_.lanes);
    for (size_t member = 0; member < group.size(); member += vectors_per_line) {
      const Index first = group[member].Locate(line.offset).Substitute(ir::kLane, 0);
      for (int lane = 0; lane < schedule_.lanes; lane += line_length) {
        builder_.Prefetch(line.buffer, first + lane);
      }
    }
  }
}

}  // namespace cinn::lower
