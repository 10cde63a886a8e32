#include "cinn/lower/cpu/lower.h"

#include "cinn/lower/cpu/patterns.h"

namespace cinn::lower {
namespace {

ir::Buffer::Role RoleOf(const fusion::KernelBuffer& buffer) {
  switch (buffer.role) {
    case fusion::KernelBuffer::Role::kInput: return ir::Buffer::Role::kInput;
    case fusion::KernelBuffer::Role::kOutput: return ir::Buffer::Role::kOutput;
    case fusion::KernelBuffer::Role::kTile: break;
  }
  return ir::Buffer::Role::kScratch;
}

Point PointOfTask(const fusion::Kernel& kernel, const Index& task) {
  std::vector<int64_t> extents;
  extents.reserve(kernel.outer.size());
  for (const fusion::Axis& axis : kernel.outer) extents.push_back(axis.extent);
  const std::vector<Index> coordinates = Unflatten(task, extents);
  Point point{.coordinates = std::vector<Index>(kernel.next_axis)};
  for (size_t position = 0; position < coordinates.size(); ++position) {
    point.coordinates[kernel.outer[position].id] = coordinates[position];
  }
  return point;
}

void LowerStage(const StageEmitter& emitter, const Point& task) {
  using enum schedule::StageSchedule::Pattern;
  switch (emitter.schedule().pattern) {
    case kPointwise: LowerPointwise(emitter, task); break;
    case kInnerReduction: LowerInnerReduction(emitter, task); break;
    case kOuterReduction: LowerOuterReduction(emitter, task); break;
    case kOuterReductionByRows: LowerOuterReductionByRows(emitter, task); break;
    case kTranspose: LowerTranspose(emitter, task); break;
  }
}

}  // namespace

ir::Function LowerKernel(const schedule::Schedule& schedule, const schedule::CpuInfo& cpu) {
  const fusion::ClosedKernel& kernel = schedule.kernel;
  ir::Builder builder;
  for (const fusion::KernelBuffer& buffer : kernel.buffers) {
    builder.AddBuffer({RoleOf(buffer), buffer.dtype, buffer.size});
  }
  ir::Function function = builder.Finish(fusion::NumPoints(kernel.outer), [&](const Index& task) {
    const Point point = PointOfTask(kernel, task);
    for (size_t position = 0; position < kernel.stages.size(); ++position) {
      LowerStage(StageEmitter(builder, schedule, position, cpu), point);
    }
  });
  function.cycles = schedule.cycles;
  return function;
}

}  // namespace cinn::lower
