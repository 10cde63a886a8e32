// How a contraction runs on a GPU. Its axes are joined into a batch, rows, columns and terms, which
// makes a convolution a matrix product too. Each block computes one tile of results:
//
//   copy the first slice of both factors to shared memory
//   for each slice of the terms:
//     start loading the next slice
//     add this slice's products to each thread's sums, which are in registers
//     copy the next slice to shared memory
//   run the later stages on the sums
#pragma once

#include "cinn/fusion/closed_kernel.h"
#include "cinn/fusion/grouping.h"
#include "cinn/fusion/split.h"
#include "cinn/schedule/gpu/contraction_tiles.h"

namespace cinn::schedule::gpu {

// A factor, and how the threads copy a slice of it.
struct Factor {
  fusion::Stage cone;              // Its last value is the factor.
  std::vector<fusion::Axis> axes;  // Those along which only this factor varies.
  bool is_along_terms = false;     // Whether neighbouring threads take terms, rather than `axes`.
  int lanes = 1;                   // Neighbours in that direction that a thread loads at once.
};

// In the last piece of an uneven split, only the first `count` of every `period` terms exist.
struct TermPattern {
  int64_t period;
  Index count;
};

struct ContractionSchedule {
  fusion::ClosedKernel kernel;
  std::vector<fusion::Axis> batch;
  Factor rows;
  Factor columns;  // Neighbouring threads have neighbouring columns.
  TermPattern pattern;
  int store_lanes = 1;
  ProductSize size;
  Tile tile;

  const std::vector<fusion::Axis>& terms() const { return kernel.stages.front().reduced; }
  int64_t row_tiles() const;
  int64_t column_tiles() const;
  int64_t blocks() const { return size.batch * row_tiles() * column_tiles(); }
  // How many of a thread's rows or columns are neighbours, and so one load from shared memory.
  int SharedLanes(const TileSide& side) const;
};

// Whether the kernel is a contraction that gains from tiles, followed only by pointwise stages. Any
// other contraction runs as a sum like the rest.
bool RunsInTiles(const fusion::Kernel& kernel);

// None if no contraction in the kernel gains from tiles. Infinite if one does but cannot have them,
// so that fusion makes no such kernel.
std::optional<fusion::Estimate> EstimateContraction(const fusion::ClosedKernel& kernel,
                                                    const GpuInfo& gpu);

// For a kernel that runs in tiles.
std::optional<fusion::Split> SplitContraction(const fusion::ClosedKernel& kernel,
                                              const GpuInfo& gpu);
ContractionSchedule ScheduleContraction(const fusion::ClosedKernel& kernel, const GpuInfo& gpu);

std::ostream& operator<<(std::ostream& out, const ContractionSchedule& schedule);

}  // namespace cinn::schedule::gpu
