#include <ostream>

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
    case kPointwise: break;
  }
  return "pointwise";
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Schedule& schedule) {
  out << schedule.kernel;
  for (size_t position = 0; position < schedule.stages.size(); ++position) {
    const StageSchedule& stage = schedule.stages[position];
    out << "  stage " << position << ": " << Name(stage.pattern);
    if (stage.vector_axis != kNoAxis) {
      out << ", " << stage.lanes << " lanes along i" << stage.vector_axis << ", unrolled "
          << stage.unroll << " times";
    }
    if (stage.has_wide_accumulators) out << ", wide accumulators";
    for (const fusion::Access& line : stage.prefetches) {
      out << ", prefetching b" << line.buffer << "[" << line.offset << "]";
    }
    out << "\n";
  }
  for (size_t buffer = 0; buffer < schedule.is_streamed.size(); ++buffer) {
    if (schedule.is_streamed[buffer]) out << "  stores to b" << buffer << " bypass the cache\n";
  }
  return out << "  about " << static_cast<int64_t>(schedule.cycles) << " cycles\n";
}

}  // namespace cinn::schedule
