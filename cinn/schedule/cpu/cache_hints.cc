#include "cinn/schedule/cpu/cache_hints.h"

#include <algorithm>
#include <utility>

#include "cinn/common/arithmetic.h"
#include "cinn/schedule/cpu/contraction_copies.h"
#include "cinn/schedule/cpu/machine_model.h"

namespace cinn::schedule {
namespace {

using fusion::Axis;
using fusion::ClosedKernel;
using fusion::NumPoints;
using fusion::Stage;
using fusion::TypedAccess;
using Pattern = StageSchedule::Pattern;

// Covers the latency of memory, and crosses the page boundaries at which hardware prefetchers stop.
constexpr int64_t kPrefetchBytes = 2048;
constexpr int kMaxPrefetchedRows = 2;

// A buffer, as the stage that first touches it sees it.
struct Stream {
  size_t stage;
  TypedAccess access;
};

// Those that come from beyond the core's own caches.
std::vector<Stream> FindStreams(const Schedule& schedule, const CpuInfo& cpu) {
  const ClosedKernel& kernel = schedule.kernel;
  std::vector<Stream> streams;
  std::vector<bool> is_seen(kernel.buffers.size());
  for (size_t stage = 0; stage < kernel.stages.size(); ++stage) {
    for (const TypedAccess& access : kernel.stages[stage].accesses()) {
      const fusion::BufferId id = access.buffer;
      if (is_seen[id] || kernel.IsTile(id) || schedule.is_streamed[id]) continue;
      is_seen[id] = true;
      if (BytesOf(kernel.buffers[id]) > cpu.l2_bytes / 2) streams.push_back({stage, access});
    }
  }
  return streams;
}

// Counts the stage's points in the order in which it visits them, if that is the order of its
// loops.
std::optional<Index> PointNumber(const Stage& stage, const StageSchedule& schedule) {
  const std::vector<Axis> loops = stage.loops();
  if (loops.empty() || loops.back().id != schedule.vector_axis || schedule.lanes == 1) {
    return std::nullopt;
  }
  return fusion::PointNumber(loops);
}

size_t BusiestStage(const ClosedKernel& kernel) {
  const auto work = [](const Stage& stage) { return NumPoints(stage.loops()) * stage.cost(); };
  return std::ranges::max_element(kernel.stages, {}, work) - kernel.stages.begin();
}

// Stages take turns, so memory would idle during the busiest one. It therefore fetches what later
// stages need, and what earlier ones will need in the next task.
bool FetchDuringBusiestStage(Schedule& schedule, const Stream& stream) {
  const ClosedKernel& kernel = schedule.kernel;
  const size_t busiest = BusiestStage(kernel);
  const Stage& owner = kernel.stages[stream.stage];
  const auto owner_number = PointNumber(owner, schedule.stages[stream.stage]);
  const auto number = PointNumber(kernel.stages[busiest], schedule.stages[busiest]);
  if (stream.stage == busiest || !owner_number || !number || kernel.outer.empty()) return false;
  const Index start = stream.access.offset - *owner_number;
  if (PointsTouched(start, owner.loops()) > 1 ||
      NumPoints(owner.loops()) != NumPoints(kernel.stages[busiest].loops())) {
    return false;
  }
  const int64_t ahead = stream.stage < busiest ? start.Stride(kernel.outer.back().id) : 0;
  schedule.stages[busiest].prefetches.push_back({stream.access.buffer, start + ahead + *number});
  return true;
}

// How far past the current element lies one that the stage will soon need. None if the stage does
// not go through whole cache lines, or reads many rows at once, which hardware follows better.
std::optional<int64_t> DistanceAhead(const Stage& stage, const StageSchedule& schedule,
                                     const TypedAccess& access) {
  const std::vector<Axis> loops = stage.loops();
  if (schedule.pattern == Pattern::kTranspose) {
    return access.offset.Stride(loops.back().id) * schedule.lanes;
  }
  if (schedule.lanes == 1 || access.offset.Stride(schedule.vector_axis) != 1 ||
      schedule.pattern == Pattern::kContraction || schedule.pattern == Pattern::kFilter) {
    return std::nullopt;
  }
  if (schedule.pattern == Pattern::kOuterReductionByRows) {
    if (schedule.unroll > kMaxPrefetchedRows) return std::nullopt;
    return access.offset.Stride(loops.back().id) * schedule.unroll;
  }
  const int64_t elements = kPrefetchBytes / SizeOf(access.dtype);
  if (loops.size() == 1 || loops.back().id != schedule.vector_axis) return elements;
  // Where rows lie apart, the same place in a later row.
  const int64_t pitch = access.offset.Stride(loops[loops.size() - 2].id);
  const int64_t row = loops.back().extent;
  return pitch > row ? pitch * CeilDiv(elements, row) : elements;
}

void FetchAhead(Schedule& schedule, const Stream& stream) {
  StageSchedule& stage = schedule.stages[stream.stage];
  const TypedAccess& access = stream.access;
  if (const auto ahead = DistanceAhead(schedule.kernel.stages[stream.stage], stage, access)) {
    stage.prefetches.push_back({access.buffer, access.offset + *ahead});
  }
}

// A filter's registers hold parts of many lines, which would each go to memory twice. So it fills a
// tile, and a copy streams that in order.
void StreamFilterThroughTile(Schedule& schedule, size_t position, const CpuInfo& cpu) {
  ClosedKernel& kernel = schedule.kernel;
  Stage& filter = kernel.stages[position];
  fusion::Result& result = filter.results.front();
  if (!schedule.is_streamed[result.destination.buffer]) return;
  const fusion::KernelBuffer tile{fusion::KernelBuffer::Role::kTile, result.dtype,
                                  NumPoints(filter.inner)};
  if (BytesOf(tile) > cpu.l2_bytes / 2) {
    schedule.is_streamed[result.destination.buffer] = false;
    return;
  }
  const fusion::Access sums{static_cast<fusion::BufferId>(kernel.buffers.size()),
                            fusion::PointNumber(filter.inner)};
  kernel.buffers.push_back(tile);
  schedule.is_streamed.push_back(false);
  const Copy copy = MakeCopy(kernel, {.values = {{sums, tile.dtype}}}, filter.inner,
                             std::exchange(result.destination, sums), cpu);
  const auto next = static_cast<ptrdiff_t>(position + 1);
  kernel.stages.insert(kernel.stages.begin() + next, copy.stage);
  schedule.stages.insert(schedule.stages.begin() + next, copy.schedule);
}

}  // namespace

void AddCacheHints(Schedule& schedule, const Traffic& traffic, const CpuInfo& cpu) {
  const ClosedKernel& kernel = schedule.kernel;
  const bool should_stream =
      cpu.has_fast_streaming_stores && traffic.bytes > static_cast<double>(cpu.last_level_bytes);
  for (fusion::BufferId id = 0; id < kernel.buffers.size(); ++id) {
    const bool is_output = kernel.buffers[id].role == fusion::KernelBuffer::Role::kOutput;
    const bool is_large = BytesOf(kernel.buffers[id]) > cpu.l2_bytes;
    schedule.is_streamed.push_back(should_stream && is_output && is_large && !kernel.Loads(id));
  }
  for (size_t position = 0; position < kernel.stages.size(); ++position) {
    if (schedule.stages[position].pattern != Pattern::kFilter) continue;
    StreamFilterThroughTile(schedule, position, cpu);
  }
  for (const Stream& stream : FindStreams(schedule, cpu)) {
    if (!FetchDuringBusiestStage(schedule, stream)) FetchAhead(schedule, stream);
  }
}

}  // namespace cinn::schedule
