#include "cinn/fusion/tiles.h"

#include <algorithm>

namespace cinn::fusion {
namespace {

// Keeps of each offset in the result's buffer only the digits that the stage's own loops count.
void ShrinkToTile(Kernel& kernel, const Stage& writer, const Access stored, Buffer& buffer) {
  std::vector<Axis> axes = writer.loops();
  const auto stride_of = [&](const Axis& axis) { return stored.offset.Stride(axis.id); };
  std::erase_if(axes, [&](const Axis& axis) { return stride_of(axis) == 0; });
  std::ranges::sort(axes, std::greater(), stride_of);

  const auto shrink = [&](Access& access) {
    if (access.buffer != stored.buffer) return;
    Index offset;
    for (const Axis& axis : axes) {
      offset = offset * axis.extent + access.offset / stride_of(axis) % axis.extent;
    }
    access.offset = std::move(offset);
  };
  for (Stage& stage : kernel.stages) stage.ForEachAccess(shrink);
  buffer.role = Buffer::Role::kTile;
  buffer.type.shape = {NumPoints(axes)};
}

// For each buffer, the last kernel that loads it; null if none does.
std::vector<const Kernel*> LastReaders(const KernelGraph& graph) {
  std::vector<const Kernel*> readers(graph.buffers.size());
  for (const KernelNode& node : graph.nodes) {
    for (const BufferId buffer : node.Reads()) readers[buffer] = &node.kernel;
  }
  return readers;
}

}  // namespace

void ShrinkTemporaries(KernelGraph& graph, int64_t max_tile_bytes) {
  const std::vector<const Kernel*> last_readers = LastReaders(graph);
  for (KernelNode& node : graph.nodes) {
    int64_t room = max_tile_bytes;
    for (Stage& stage : node.kernel.stages) {
      for (const Result& result : stage.results) {
        Buffer& buffer = graph.buffers[result.destination.buffer];
        if (buffer.role != Buffer::Role::kTemporary) continue;
        const Kernel* reader = last_readers[result.destination.buffer];
        if (reader == nullptr) buffer.role = Buffer::Role::kUnused;
        const int64_t elements = PointsTouched(result.destination.offset, stage.loops());
        const int64_t bytes = elements > 1 ? elements * SizeOf(result.dtype) : 0;
        if (reader != &node.kernel || bytes > room) continue;
        room -= bytes;
        ShrinkToTile(node.kernel, stage, result.destination, buffer);
      }
      std::erase_if(stage.results, [&](const Result& result) {
        return graph.buffers[result.destination.buffer].role == Buffer::Role::kUnused;
      });
    }
  }
}

}  // namespace cinn::fusion
