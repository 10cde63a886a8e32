#include "cinn/schedule/cpu/tile_reuse.h"

#include <algorithm>

namespace cinn::schedule {
namespace {

using fusion::Access;
using fusion::BufferId;
using fusion::ClosedKernel;
using fusion::Stage;

bool AnyTouches(std::span<const Stage> stages, BufferId buffer) {
  return std::ranges::any_of(stages, [&](const Stage& stage) {
    return std::ranges::count(stage.accesses(), buffer, &Access::buffer) > 0;
  });
}

// A tile that the stage reads only where it is about to store `result`, and no later stage needs.
std::optional<BufferId> FindSpentTile(const ClosedKernel& kernel, size_t position,
                                      const fusion::Result& result) {
  const Stage& stage = kernel.stages[position];
  const std::vector<Access> loads = stage.loads();
  for (const auto& [buffer, offset] : loads) {
    const bool is_alike = kernel.IsTile(buffer) && kernel.buffers[buffer].dtype == result.dtype &&
                          offset == result.destination.offset;
    if (is_alike && std::ranges::count(loads, buffer, &Access::buffer) == 1 &&
        stage.ResultIn(buffer) == nullptr &&
        !AnyTouches(std::span(kernel.stages).subspan(position + 1), buffer)) {
      return buffer;
    }
  }
  return std::nullopt;
}

void ReplaceTile(ClosedKernel& kernel, BufferId removed, BufferId kept) {
  kernel.buffers[kept].size = std::max(kernel.buffers[kept].size, kernel.buffers[removed].size);
  kernel.buffers.erase(kernel.buffers.begin() + removed);
  for (Stage& stage : kernel.stages) {
    stage.ForEachAccess([&](Access& access) {
      if (access.buffer == removed) access.buffer = kept;
      if (access.buffer > removed) --access.buffer;
    });
  }
}

}  // namespace

void OverwriteSpentTiles(ClosedKernel& kernel) {
  for (size_t position = 0; position < kernel.stages.size(); ++position) {
    for (const fusion::Result& result : kernel.stages[position].results) {
      if (result.combiner || !kernel.IsTile(result.destination.buffer)) continue;
      if (const auto spent = FindSpentTile(kernel, position, result)) {
        ReplaceTile(kernel, result.destination.buffer, *spent);
      }
    }
  }
}

std::vector<BufferId> IdleTiles(const ClosedKernel& kernel, size_t position) {
  const std::span stages(kernel.stages);
  std::vector<BufferId> idle;
  for (BufferId id = 0; id < kernel.buffers.size(); ++id) {
    const bool is_live =
        AnyTouches(stages.first(position + 1), id) && AnyTouches(stages.subspan(position), id);
    if (kernel.IsTile(id) && !is_live) idle.push_back(id);
  }
  return idle;
}

}  // namespace cinn::schedule
