// Rates the ways to run a contraction in registers. One factor is loaded as vectors along a column
// axis, and the other as scalars, one for each of a few rows; their products fill a tile of sums.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "cinn/fusion/closed_kernel.h"
#include "cinn/schedule/cpu/cpu_info.h"
#include "cinn/schedule/pieces.h"

namespace cinn::schedule {

struct Factor {
  int value;                             // Its position in the stage.
  std::optional<fusion::Access> source;  // The largest of the loads that it depends on.
  bool is_source = false;                // Nothing is computed from that load.
  bool is_constant = false;              // Its source is, and so is likely to be aligned.
  bool is_tile = false;                  // Its source is, and so is aligned too.
  int cost = 0;
  int64_t source_bytes = 0;
  std::vector<fusion::Axis> axes;  // The kept axes along which only this factor varies.

  // How far its source moves with each step of `axis`; none if that varies.
  std::optional<int64_t> Stride(int axis) const;
};

// A contraction stage by the roles of its axes, the kernel's outer ones included.
struct Contraction {
  // `layout` is what tiles will have along the last outer axis.
  Contraction(const fusion::ClosedKernel& kernel, const fusion::Stage& in_kernel,
              TileLayout layout);

  std::array<Factor, 2> factors;
  std::vector<fusion::Axis> batch;
  std::vector<fusion::Axis> reduced;
  fusion::Result result;
  DType dtype;  // Of the products.
};

// How many points of each axis one task has, by id.
using TaskExtents = std::map<int, int64_t>;

struct RegisterTile {
  int vector_factor;  // 0 or 1.
  int row_axis;
  int column_axis;
  int rows;
  int vectors;  // In each row.
  int lanes;
  // If above 1, all of the last reduced axis, along which each scalar serves several rows. The
  // vectors of all its steps are then in registers together.
  int taps = 1;
  // The rows that whole tiles leave over share a tile with those at so many points of `plane_axis`.
  int edge_planes = 1;
  int plane_axis = -1;
  int64_t block_width;  // How many points of the column axis are in the cache together.
  int64_t block_depth;  // How many terms of each sum are in the cache together.
  // Whether a block of the factor is first copied to a tile, in the order in which it is used.
  bool packs_scalars;
  bool packs_vectors;
  // Whether the vectors are large constant panels, which are fetched a block ahead of their use.
  bool streams_vectors = false;
  // Whether sums go straight to the destination, rather than through a tile.
  bool stores_directly;
  int64_t held_bytes;  // What a block of the factors and a tile of sums keep in the cache.
  double cycles;       // Of one task, apart from the first read of each operand from memory.
};

// None if a task has no rows or no columns.
std::optional<RegisterTile> ChooseRegisterTile(const Contraction& contraction,
                                               const TaskExtents& task, const CpuInfo& cpu);

// A divisor of `columns` that makes a good width for a register tile; 0 if none does.
int64_t PanelWidth(DType dtype, int64_t columns, bool has_taps, const CpuInfo& cpu);

// The least that the arithmetic of all tasks can take.
double ArithmeticCycles(const fusion::Kernel& kernel, const fusion::Stage& stage,
                        const CpuInfo& cpu);

// Sums stay in registers for a run of at most so many terms, which bounds their rounding error.
int64_t RunDepth(const Contraction& contraction);

// The dtype in which the sums of runs are added up.
DType SumType(const Contraction& contraction);

}  // namespace cinn::schedule
