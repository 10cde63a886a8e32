#include <algorithm>
#include <ostream>

#include "cinn/schedule/cpu/contraction.h"
#include "cinn/schedule/cpu/schedule.h"

namespace cinn::schedule {
namespace {

std::string_view Name(StageSchedule::Pattern pattern) {
  using enum StageSchedule::Pattern;
  switch (pattern) {
    case kInnerReduction: return "inner reduction";
    case kOuterReduction: return "outer reduction";
    case kOuterReductionByRows: return "outer reduction by rows";
    case kTranspose: return "transpose";
    case kContraction: return "contraction";
    case kFilter: return "filter";
    case kPointwise: break;
  }
  return "pointwise";
}

void Print(std::ostream& out, const StageSchedule& stage) {
  out << Name(stage.pattern);
  if (stage.vector_axis != kNoAxis) {
    out << ", " << stage.lanes << " lanes along i" << stage.vector_axis << ", unrolled "
        << stage.unroll << " times";
  }
  if (const FilterTile& tile = stage.filter; stage.pattern == StageSchedule::Pattern::kFilter) {
    if (tile.rows > 1) out << ", " << tile.rows << " rows along i" << tile.row_axis;
    out << ", " << tile.taps << " taps along i" << tile.tap_axis;
  }
  if (stage.vectors_in_row > 1) out << " on " << stage.vectors_in_row << " vectors";
  if (stage.has_wide_accumulators) out << ", wide accumulators";
  if (stage.narrow_iterations > 1)
    out << " after each " << stage.narrow_iterations << " iterations";
  for (const fusion::Access& line : stage.prefetches) {
    out << ", prefetching b" << line.buffer << "[" << line.offset << "]";
  }
  out << "\n";
}

void Print(std::ostream& out, std::string_view purpose, const std::optional<Copy>& copy) {
  if (!copy) return;
  out << "    " << purpose << " to b" << copy->stage.results.front().destination.buffer << ": ";
  Print(out, copy->schedule);
}

void Print(std::ostream& out, const ContractionSchedule& plan) {
  out << "    " << plan.tile_rows << " rows along i" << plan.row_axis << ", in blocks of "
      << fusion::NumPoints(plan.runs) << " runs of "
      << fusion::NumPoints(plan.tested) * fusion::NumPoints(plan.depth) << " terms";
  if (plan.shares_scalars) out << ", of which " << plan.depth_unroll << " share their scalars";
  if (plan.edge_planes > 1) {
    out << ", the edges of " << plan.edge_planes << " along i" << plan.plane_axis << " together";
  }
  if (plan.holds_vectors) out << ", a run at a time";
  if (plan.overlaps_ends) out << ", overlapping their ends";
  const auto prefetches = [&](const fusion::Access& factor) {
    return std::ranges::count(plan.lookahead, factor.buffer, &fusion::Access::buffer) > 0;
  };
  if (prefetches(plan.scalars)) out << ", prefetching the scalars";
  if (prefetches(plan.vectors)) out << ", prefetching the next block";
  out << "\n";
  Print(out, "packs the scalars", plan.pack_scalars);
  Print(out, "packs the vectors", plan.pack_vectors);
  Print(out, "copies the sums", plan.write_out);
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Schedule& schedule) {
  out << schedule.kernel;
  for (size_t position = 0; position < schedule.stages.size(); ++position) {
    const StageSchedule& stage = schedule.stages[position];
    out << "  stage " << position << ": ";
    Print(out, stage);
    if (stage.contraction != nullptr) Print(out, *stage.contraction);
  }
  for (size_t buffer = 0; buffer < schedule.is_streamed.size(); ++buffer) {
    if (schedule.is_streamed[buffer]) out << "  stores to b" << buffer << " bypass the cache\n";
  }
  return out << "  about " << static_cast<int64_t>(schedule.cycles) << " cycles\n";
}

}  // namespace cinn::schedule
