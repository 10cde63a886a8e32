#include "cinn/schedule/transposed_operands.h"

namespace cinn::schedule {
namespace {

using fusion::Access;
using fusion::Axis;
using fusion::ClosedKernel;
using fusion::Stage;

bool IsTransposed(const ClosedKernel& kernel, const Stage& stage, const fusion::Value& value,
                  int along, int across) {
  const auto* load = std::get_if<Access>(&value.kind);
  return load != nullptr &&
         kernel.buffers[load->buffer].role == fusion::KernelBuffer::Role::kInput &&
         load->offset.IsLinearIn(along) && load->offset.Stride(along) == 1 &&
         load->offset.DependsOn(across) && PointsTouched(load->offset, stage.loops()) == 1;
}

}  // namespace

std::vector<Operand> FindTransposed(const ClosedKernel& kernel, int along, int across) {
  std::vector<Operand> operands;
  for (size_t position = 0; position < kernel.stages.size(); ++position) {
    const Stage& stage = kernel.stages[position];
    for (size_t value = 0; value < stage.values.size(); ++value) {
      if (IsTransposed(kernel, stage, stage.values[value], along, across)) {
        operands.push_back({position, value, stage.values[value].dtype});
      }
    }
  }
  return operands;
}

Stage RedirectToTile(ClosedKernel& kernel, const Operand& operand, const Axis& along,
                     const Axis& across, TileShape shape) {
  fusion::Value& load = kernel.stages[operand.stage].values[operand.value];
  const Access tile{static_cast<int>(kernel.buffers.size()),
                    along.variable() * shape.pitch + across.variable()};
  kernel.buffers.push_back(
      {fusion::KernelBuffer::Role::kTile, load.dtype, shape.rows * shape.pitch});
  Stage copy{.inner = {along, across}, .values = {load}, .results = {{0, tile, load.dtype}}};
  load.kind = tile;
  return copy;
}

}  // namespace cinn::schedule
