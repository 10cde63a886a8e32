#include "cinn/compile/work_counts.h"

#include <algorithm>

namespace cinn {
namespace {

int FlopsOf(ScalarOp op, DType result) {
  using enum ScalarOp;
  if (!IsFloat(result) || op == kCast || op == kBitcast || op == kSelect) return 0;
  return op == kMulAdd ? 2 : 1;
}

// In double, since a contraction may have more than an int64 counts.
template <typename Condition>
double CountPoints(std::span<const fusion::Axis> axes, Condition is_counted) {
  double points = 1;
  for (const fusion::Axis& axis : axes) points *= is_counted(axis) ? axis.extent : 1;
  return points;
}

// A value counts once along the axes that only repeat it, as a factor of a product does.
double CountFlops(const fusion::Stage& stage, std::span<const fusion::Axis> axes) {
  std::vector<double> points(stage.values.size(), 1);
  for (const fusion::Axis& axis : axes) {
    const std::vector<bool> varies = stage.VaryingValues(axis.id);
    for (size_t value = 0; value < points.size(); ++value) {
      if (varies[value]) points[value] *= static_cast<double>(axis.extent);
    }
  }
  double flops = 0;
  for (size_t value = 0; value < points.size(); ++value) {
    if (const auto* map = std::get_if<fusion::Map>(&stage.values[value].kind)) {
      flops += FlopsOf(map->op, stage.values[value].dtype) * points[value];
    }
  }
  const double all = CountPoints(axes, [](const auto&) { return true; });
  for (const fusion::Result& result : stage.results) {
    if (result.combiner) flops += FlopsOf(*result.combiner, result.dtype) * all;
  }
  return flops;
}

}  // namespace

Work CountWork(const fusion::ClosedKernel& kernel) {
  Work work{.flops = 0};
  std::vector<double> touched(kernel.buffers.size());
  for (const fusion::Stage& stage : kernel.stages) {
    std::vector<fusion::Axis> axes = stage.loops();
    // The tasks share the points of a stage that is on demand.
    if (!stage.is_on_demand) axes.insert(axes.end(), kernel.outer.begin(), kernel.outer.end());
    *work.flops += CountFlops(stage, axes);
    for (const fusion::TypedAccess& access : stage.accesses()) {
      touched[access.buffer] += CountPoints(axes, [&](const fusion::Axis& axis) {
        return access.is_gathered || access.offset.DependsOn(axis.id);
      });
    }
  }
  for (fusion::BufferId id = 0; id < kernel.buffers.size(); ++id) {
    if (kernel.IsTile(id)) continue;
    const fusion::KernelBuffer& buffer = kernel.buffers[id];
    work.bytes += std::min<double>(touched[id], buffer.size) * SizeOf(buffer.dtype);
  }
  return work;
}

Work CountWork(const prim::Call& call) {
  Work work{.bytes = static_cast<double>(call.result.num_bytes())};
  for (const TensorType& operand : call.operands) work.bytes += operand.num_bytes();
  return work;
}

}  // namespace cinn
