#include "cinn/schedule/cpu/contraction_copies.h"

#include <algorithm>

#include "cinn/common/arithmetic.h"
#include "cinn/fusion/axes.h"
#include "cinn/schedule/cpu/machine_model.h"
#include "cinn/schedule/cpu/vectorize.h"

namespace cinn::schedule {
namespace {

using fusion::Access;
using fusion::Axis;
using fusion::ClosedKernel;
using fusion::Joined;
using fusion::Stage;
using fusion::Without;

constexpr int64_t kPrefetchedElements = 1024;

// A block's rows are too short for the hardware's prefetchers.
void PrefetchLaterRows(const ClosedKernel& kernel, const Stage& stage, StageSchedule& schedule,
                       const CpuInfo& cpu) {
  if (stage.inner.size() < 2 || schedule.vector_axis != stage.inner.back().id) return;
  const bool transposes = schedule.pattern == StageSchedule::Pattern::kTranspose;
  const Axis& along = stage.inner.end()[transposes ? -2 : -1];
  const Axis& rows = stage.inner.end()[transposes ? -1 : -2];
  const int64_t ahead = transposes ? schedule.lanes : CeilDiv(kPrefetchedElements, along.extent);
  for (const Access& load : stage.loads()) {
    if (kernel.IsTile(load.buffer) || BytesOf(kernel.buffers[load.buffer]) <= cpu.l2_bytes / 2)
      continue;
    if (load.offset.Stride(along.id) != 1) continue;
    schedule.prefetches.push_back({load.buffer, load.offset + load.offset.Stride(rows.id) * ahead});
  }
}

// If the copy is contiguous along different loops on its two sides, moves those last.
std::optional<StageSchedule> Transpose(Stage& stage, const Index& read, const CpuInfo& cpu) {
  const Index& written = stage.results.front().destination.offset;
  const auto along = std::ranges::find_if(
      stage.inner, [&](const Axis& axis) { return read.Stride(axis.id) == 1; });
  // The columns of panels are contiguous, but not linear.
  const auto across = std::ranges::find_if(stage.inner, [&](const Axis& axis) {
    return written.Stride(axis.id) == 1 || !written.IsLinearIn(axis.id);
  });
  if (along == stage.inner.end() || across == stage.inner.end() || along == across ||
      along->is_ragged || across->is_ragged ||
      std::min(along->extent, across->extent) < kMinTransposedExtent) {
    return std::nullopt;
  }
  const std::vector<Axis> last = {*along, *across};
  stage.inner = Joined(Without(Without(stage.inner, last[0].id), last[1].id), last);
  const int side = std::min(kMaxBlockSide, cpu.vector_bytes / SizeOf(stage.values.back().dtype));
  return StageSchedule{
      .pattern = StageSchedule::Pattern::kTranspose, .vector_axis = last[1].id, .lanes = side};
}

}  // namespace

Copy MakeCopy(ClosedKernel& kernel, Stage stage, std::vector<Axis> axes, const Access& destination,
              const CpuInfo& cpu) {
  stage.inner = std::move(axes);
  const int value = static_cast<int>(stage.values.size() - 1);
  stage.results = {{value, destination, kernel.buffers[destination.buffer].dtype}};
  fusion::JoinContiguousLoops(kernel, stage);
  std::vector<Access> loads = stage.loads();
  const auto source = std::ranges::max_element(
      loads, {}, [&](const Access& load) { return BytesOf(kernel.buffers[load.buffer]); });
  std::optional<StageSchedule> schedule;
  if (source != loads.end()) schedule = Transpose(stage, source->offset, cpu);
  if (!schedule) schedule = Vectorize(stage, kernel.next_axis++, cpu).schedule;
  PrefetchLaterRows(kernel, stage, *schedule, cpu);
  return {std::move(stage), *schedule};
}

}  // namespace cinn::schedule
