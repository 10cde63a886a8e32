#include "cinn/lower/indirect.h"

namespace cinn::lower {

ir::Value EmitCheck(ir::Builder& builder, const fusion::CheckedIndex& check, ir::Value index,
                    const Point& point) {
  const ir::Value position =
      check.counts_from_end ? Select(index < 0, index + check.extent, index) : index;
  // As an unsigned number, a negative position is too large.
  const ir::Value is_outside = position.Bitcast(kUInt64) >= check.extent;
  const int active = index.type().lanes == 1 ? 1 : point.active;
  builder.Report(check.fault.buffer, is_outside, index, ir::FirstLanes(active));
  return Select(is_outside, 0, position);
}

ir::Value EmitGather(ir::Builder& builder, const fusion::Gather& gather, ir::Value index,
                     const Point& point) {
  Index offset = point.Locate(gather.start.offset);
  const bool is_scalar = index.type().lanes == 1 && !offset.DependsOn(ir::kLane);
  if (offset.IsLinearIn(ir::kLane)) {
    // The backends know consecutive lanes by the variable of a whole vector.
    offset = offset.Substitute(ir::kLane, Index::Variable(ir::kLane, point.lanes));
  }
  const ir::Address address{gather.start.buffer, offset,
                            ir::FirstLanes(is_scalar ? 1 : point.active)};
  return builder.Load(address, is_scalar ? 1 : point.lanes, {index.id(), gather.stride});
}

}  // namespace cinn::lower
