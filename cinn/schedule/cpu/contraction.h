// How one task runs a contraction stage:
//
//   for each point of `batch`:
//     for each point of `blocks`:
//       pack_scalars
//       for each point of `columns` but the vector axis:
//         pack_vectors
//         for each tile of rows by vectors, and each point of `runs`:
//           add up scalars * vectors over `tested` and `depth` in registers, and add that to `sums`
//     write_out
//
// With `holds_vectors`, the runs and then the rows are inside the loop over a tile's vectors.
#pragma once

#include "cinn/schedule/cpu/contraction_copies.h"
#include "cinn/schedule/cpu/schedule.h"

namespace cinn::schedule {

struct ContractionSchedule {
  std::vector<fusion::Axis> batch;
  std::vector<fusion::Axis> rows;
  std::vector<fusion::Axis> columns;
  std::vector<fusion::Axis> blocks;
  std::vector<fusion::Axis> runs;
  std::vector<fusion::Axis> tested;  // At some of its points, a tile has only zeros to add.
  std::vector<fusion::Axis> depth;
  int row_axis;
  int tile_rows;
  // The rows that whole tiles leave over share a tile with those at so many points of `plane_axis`.
  int edge_planes = 1;
  int plane_axis = kNoAxis;
  int depth_unroll = 1;        // It divides every count of the last axis.
  bool unrolls_edges = false;  // Otherwise only whole tiles are unrolled.
  // Whether a whole tile sets its sums in its first step, and stores each one in its last. The
  // multipliers then never idle between tiles. The depth is one axis, of a fixed count.
  bool overlaps_ends = false;
  // Whether the steps of an iteration meet the same scalars at different rows, as a filter's do.
  bool shares_scalars = false;
  // If so, one run of a tile's vectors stays in the first-level cache while all rows go by.
  // Otherwise a tile's scalars stay there while all vectors go by.
  bool holds_vectors = false;
  // Those of the stage's term conditions that are the same throughout `depth`, which a tile tests,
  // and those that differ by the row or the step, which count only where they are known.
  std::vector<Index> tested_conditions;
  std::vector<Index> static_conditions;

  fusion::Access scalars;
  fusion::Access vectors;
  fusion::Access sums;
  bool prefetches_sums = false;  // Their lines then arrive while a tile's first run is added up.
  // The lines that a whole tile asks for in each iteration: of its scalars a few steps on, and of
  // the next block's vectors.
  std::vector<fusion::Access> lookahead;
  std::optional<Copy> pack_scalars;
  std::optional<Copy> pack_vectors;
  std::optional<Copy> write_out;
};

// For the stage at `position` of a kernel that has been cut into tasks, to which it adds tiles.
// None if a task has no rows or no columns.
std::optional<StageSchedule> ScheduleContraction(fusion::ClosedKernel& kernel, size_t position,
                                                 const CpuInfo& cpu);

}  // namespace cinn::schedule
