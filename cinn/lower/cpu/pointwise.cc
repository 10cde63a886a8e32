#include "cinn/lower/cpu/patterns.h"
#include "cinn/lower/regions.h"

namespace cinn::lower {

void LowerPointwise(const StageEmitter& emitter, const Point& task) {
  const schedule::StageSchedule& schedule = emitter.schedule();
  if (schedule.vector_axis == schedule::kNoAxis) {
    emitter.Emit({task});
    return;
  }
  ir::Builder& builder = emitter.builder();
  ForEachInner(builder, emitter.stage(), task, schedule.vector_axis, [&](const Point& row) {
    Sweep(builder, row, emitter.vector_axis(), schedule.lanes, schedule.unroll,
          [&](const std::vector<Point>& group) { emitter.Emit(group); });
  });
}

}  // namespace cinn::lower
