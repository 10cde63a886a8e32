#include "cinn/schedule/pieces.h"

#include <algorithm>

#include "cinn/fusion/axes.h"

namespace cinn::schedule {

using fusion::Axis;
using fusion::ClosedKernel;

std::span<const fusion::Stage> BeforeLastProduct(const fusion::Kernel& kernel) {
  size_t count = kernel.stages.size() - 1;
  while (count > 0 && !kernel.stages[count].is_contraction) --count;
  return std::span(kernel.stages).first(count);
}

bool IsInterleaved(const fusion::Kernel& kernel, fusion::BufferId tile, TileLayout layout) {
  if (layout != TileLayout::kInterleavedUntilLastProduct) return layout == TileLayout::kInterleaved;
  return std::ranges::any_of(BeforeLastProduct(kernel), [&](const fusion::Stage& stage) {
    return stage.ResultIn(tile) != nullptr;
  });
}

Axis MovePiecesInward(ClosedKernel& kernel, int id, int64_t length, TileLayout layout) {
  const auto found = std::ranges::find(kernel.outer, id, &Axis::id);
  if (length < found->extent) {
    const auto [pieces, within] = fusion::CutIntoPieces(kernel, kernel.stages, *found, length);
    *found = within;
    kernel.outer.insert(found, pieces);
    id = within.id;
  }
  const Axis moved = *fusion::FindAxis(kernel.outer, id);
  fusion::MoveInward(kernel, id);

  const auto enlarge = [&](fusion::Access& access) {
    if (!kernel.IsTile(access.buffer)) return;
    access.offset = IsInterleaved(kernel, access.buffer, layout)
                        ? access.offset * moved.extent + moved.variable()
                        : moved.variable() * kernel.buffers[access.buffer].size + access.offset;
  };
  for (fusion::Stage& stage : kernel.stages) stage.ForEachAccess(enlarge);
  for (fusion::BufferId buffer = 0; buffer < kernel.buffers.size(); ++buffer) {
    if (kernel.IsTile(buffer)) kernel.buffers[buffer].size *= moved.extent;
  }
  return moved;
}

}  // namespace cinn::schedule
