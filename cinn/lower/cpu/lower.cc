#include "cinn/lower/cpu/lower.h"

#include "cinn/lower/cpu/patterns.h"
#include "cinn/lower/values.h"

namespace cinn::lower {

void LowerStage(const StageEmitter& emitter, const Point& task) {
  using enum schedule::StageSchedule::Pattern;
  switch (emitter.schedule().pattern) {
    case kPointwise: LowerPointwise(emitter, task); break;
    case kInnerReduction: LowerInnerReduction(emitter, task); break;
    case kOuterReduction: LowerOuterReduction(emitter, task); break;
    case kOuterReductionByRows: LowerOuterReductionByRows(emitter, task); break;
    case kTranspose: LowerTranspose(emitter, task); break;
    case kContraction: LowerContraction(emitter, task); break;
    case kFilter: LowerFilter(emitter, task); break;
  }
}

ir::Function LowerKernel(const schedule::Schedule& schedule, const schedule::CpuInfo& cpu) {
  const fusion::ClosedKernel& kernel = schedule.kernel;
  ir::Builder builder;
  for (const fusion::KernelBuffer& buffer : kernel.buffers) {
    builder.AddBuffer({RoleOf(buffer), buffer.dtype, buffer.size});
  }
  ir::Function function = builder.Finish(fusion::NumPoints(kernel.outer), [&](const Index& task) {
    const Point point = Point{std::vector<Index>(kernel.next_axis)}.At(kernel.outer, task);
    for (size_t position = 0; position < kernel.stages.size(); ++position) {
      LowerStage(StageEmitter(builder, schedule, position, cpu), point);
    }
  });
  function.cycles = schedule.cycles;
  return function;
}

}  // namespace cinn::lower
