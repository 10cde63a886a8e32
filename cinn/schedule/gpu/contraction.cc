#include "cinn/schedule/gpu/contraction.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <ostream>
#include <utility>

#include "cinn/common/arithmetic.h"
#include "cinn/common/text.h"
#include "cinn/fusion/cone.h"
#include "cinn/schedule/long_reductions.h"

namespace cinn::schedule::gpu {
namespace {

using fusion::Axis;
using fusion::ClosedKernel;
using fusion::NumPoints;
using fusion::Stage;
using fusion::TypedAccess;
using Accesses = std::vector<TypedAccess>;

constexpr int64_t kSectorBytes = 32;

struct Roles {
  std::vector<Axis> batch;
  std::vector<Axis> left;
  std::vector<Axis> right;
};

const std::vector<int>& FactorsOf(const Stage& stage) {
  return std::get<fusion::Map>(stage.values[stage.results.front().value].kind).operands;
}

Roles AssignRoles(const fusion::Kernel& kernel, const Stage& stage) {
  std::vector<Axis> kept = kernel.outer;
  kept.insert(kept.end(), stage.inner.begin(), stage.inner.end());
  Roles roles;
  for (const Axis& axis : kept) {
    const bool moves_left = stage.Varies(FactorsOf(stage)[0], axis.id);
    const bool moves_right = stage.Varies(FactorsOf(stage)[1], axis.id);
    const bool changes_terms = std::ranges::any_of(
        stage.reduced, [&](const Axis& term) { return term.count.DependsOn(axis.id); });
    if (moves_left == moves_right || changes_terms) {
      roles.batch.push_back(axis);
    } else {
      (moves_left ? roles.left : roles.right).push_back(axis);
    }
  }
  return roles;
}

ProductSize SizeOfProduct(const Roles& roles, const Stage& stage) {
  return {.dtype = stage.values[stage.results.front().value].dtype,
          .batch = NumPoints(roles.batch),
          .rows = NumPoints(roles.left),
          .columns = NumPoints(roles.right),
          .terms = NumPoints(stage.reduced)};
}

bool GainsFromTiles(const fusion::Kernel& kernel) {
  return std::ranges::any_of(kernel.stages, [&](const Stage& stage) {
    return stage.is_contraction && IsWorthTiling(SizeOfProduct(AssignRoles(kernel, stage), stage));
  });
}

// What the kernel would have to do to run in tiles; empty if it can.
std::string_view Obstacle(const fusion::Kernel& kernel) {
  if (std::ranges::count_if(kernel.stages, &Stage::is_contraction) > 1)
    return "need the registers of two matrix products";
  if (!kernel.stages.front().is_contraction)
    return "repeat earlier work for each tile of a matrix product";
  for (const Stage& stage : kernel.stages) {
    if (!stage.inner.empty() || (!stage.is_contraction && !stage.reduced.empty()))
      return "need results of a matrix product that other threads hold";
  }
  return "";
}

// What the results cause in global memory. A value that the kernel wrote is still in a register.
Accesses EpilogueAccesses(const ClosedKernel& kernel) {
  Accesses all;
  for (const Stage& stage : kernel.stages) {
    for (const TypedAccess& access : stage.accesses()) {
      const bool is_read = !stage.is_contraction && kernel.ResultIn(access.buffer) == nullptr;
      if (access.is_store ? !kernel.IsTile(access.buffer) : is_read) all.push_back(access);
    }
  }
  return all;
}

// The bytes that a step along the last of `axes` costs. It is taken in the middle of every axis,
// where no padding clamps it.
int64_t StepBytes(const ClosedKernel& kernel, const Accesses& accesses,
                  const std::vector<Axis>& axes) {
  std::vector<int64_t> middle(kernel.next_axis);
  for (const std::vector<Axis>* group : {&kernel.outer, &kernel.stages.front().reduced}) {
    for (const Axis& axis : *group) middle[axis.id] = (axis.extent - 1) / 2;
  }
  const auto moving =
      std::find_if(axes.rbegin(), axes.rend(), [](const Axis& axis) { return axis.extent > 1; });
  if (moving == axes.rend()) return std::numeric_limits<int64_t>::max();
  int64_t bytes = 0;
  for (const TypedAccess& access : accesses) {
    const auto offset_after = [&](int steps) {
      return access.offset.Evaluate(
          [&](int axis) { return middle[axis] + (axis == moving->id ? steps : 0); });
    };
    const int64_t distance = std::abs(offset_after(1) - offset_after(0));
    bytes += std::min(distance * SizeOf(access.dtype), kSectorBytes);
  }
  return bytes;
}

// Whether each run of `lanes` points of `axes`, in row-major order, is an aligned vector in memory.
bool IsVector(const ClosedKernel& kernel, const TypedAccess& access, const std::vector<Axis>& axes,
              int lanes) {
  if (NumPoints(axes) % lanes != 0 || lanes * SizeOf(access.dtype) > kAccessBytes) return false;
  const Axis lane{kernel.next_axis, lanes};
  const Axis run{kernel.next_axis + 1, NumPoints(axes) / lanes};
  std::vector<int64_t> extents(axes.size());
  std::ranges::transform(axes, extents.begin(), &Axis::extent);
  const std::vector<Index> digits = Unflatten(run.variable() * lanes + lane.variable(), extents);
  const Index offset = access.offset.Substitute([&](const Atom& atom) {
    const Axis* axis = fusion::FindAxis(axes, atom.variable);
    return axis != nullptr ? digits[axis - axes.data()]
                           : Index::Variable(atom.variable, atom.bound);
  });
  const Index start = offset - lane.variable();
  return !start.DependsOn(lane.id) && start.IsMultipleOf(lanes);
}

// The most lanes, up to `lanes`, that one of the accesses moves as a vector.
int VectorLanes(const ClosedKernel& kernel, const Accesses& accesses, const std::vector<Axis>& axes,
                int lanes) {
  const auto is_vector = [&](const TypedAccess& access) {
    return IsVector(kernel, access, axes, lanes);
  };
  while (lanes > 1 && std::ranges::none_of(accesses, is_vector)) lanes /= 2;
  return lanes;
}

TermPattern PatternOf(const std::vector<Axis>& terms) {
  const auto uneven =
      std::ranges::find_if(terms, [](const Axis& axis) { return axis.count != axis.extent; });
  if (uneven == terms.end()) return {NumPoints(terms), NumPoints(terms)};
  const int64_t period = NumPoints({uneven, terms.end()});
  return {period, uneven->count * (period / uneven->extent)};
}

void PlanCopy(const ContractionSchedule& schedule, const TileSide& side, Factor& factor) {
  const ClosedKernel& kernel = schedule.kernel;
  const Accesses loads = factor.cone.accesses();
  factor.is_along_terms =
      StepBytes(kernel, loads, schedule.terms()) < StepBytes(kernel, loads, factor.axes);
  int most = std::min(side.width() * schedule.tile.depth / schedule.tile.threads(), kMinDepth);
  if (factor.is_along_terms) {
    const Range counts = schedule.pattern.count.range();
    while (counts.min % most != 0 || counts.max % most != 0) most /= 2;
  }
  factor.lanes =
      VectorLanes(kernel, loads, factor.is_along_terms ? schedule.terms() : factor.axes, most);
}

// All but the tile and what depends on it.
ContractionSchedule Analyze(const ClosedKernel& kernel) {
  const Stage& stage = kernel.stages.front();
  const Roles roles = AssignRoles(kernel, stage);
  ContractionSchedule schedule{.kernel = kernel,
                               .batch = roles.batch,
                               .rows = {fusion::ConeOf(stage, FactorsOf(stage)[0]), roles.left},
                               .columns = {fusion::ConeOf(stage, FactorsOf(stage)[1]), roles.right},
                               .pattern = PatternOf(stage.reduced),
                               .size = SizeOfProduct(roles, stage)};
  ProductSize& size = schedule.size;
  const Accesses epilogue = EpilogueAccesses(kernel);
  if (StepBytes(kernel, epilogue, roles.left) < StepBytes(kernel, epilogue, roles.right)) {
    std::swap(schedule.rows, schedule.columns);
    std::swap(size.rows, size.columns);
  }
  for (const Factor* factor : {&schedule.rows, &schedule.columns}) {
    size.loads_per_factor = std::max<int>(size.loads_per_factor, factor->cone.loads().size());
  }
  size.epilogue_cost = kernel.cost() - stage.cost() + fusion::kAccessCost;
  std::vector<Axis> loops = kernel.outer;
  loops.insert(loops.end(), stage.reduced.begin(), stage.reduced.end());
  const auto add_bytes = [&](const TypedAccess& access) {
    const int64_t points = PointsTouched(access, loops);
    size.bytes += static_cast<double>(std::min(points, kernel.buffers[access.buffer].size) *
                                      SizeOf(access.dtype));
  };
  std::ranges::for_each(epilogue, add_bytes);
  std::ranges::for_each(schedule.rows.cone.accesses(), add_bytes);
  std::ranges::for_each(schedule.columns.cone.accesses(), add_bytes);
  return schedule;
}

struct SplitPlan {
  std::optional<fusion::Split> split;
  double cycles;
};

SplitPlan PlanSplit(const ClosedKernel& kernel, const GpuInfo& gpu) {
  const ProductSize size = Analyze(kernel).size;
  SplitPlan best{std::nullopt, ChooseTile(size, gpu).cycles};
  // More results than the device has threads keep it busy as they are.
  if (size.batch * size.rows * size.columns > gpu.resident_threads() * 4) return best;
  for (int64_t wanted = 2; wanted <= int64_t{gpu.multiprocessors} * 8; wanted *= 2) {
    const std::optional<fusion::Split> split = SplitInto(kernel, wanted);
    if (!split) break;
    const int64_t extent = fusion::FindAxis(kernel.stages.front().reduced, split->axis)->extent;
    const ProductSize partial =
        InPieces(size, CeilDiv(extent, split->length), size.terms / extent * split->length);
    const double cycles = ChooseTile(partial, gpu).cycles + CombiningCycles(partial, gpu);
    if (cycles < best.cycles) best = {split, cycles};
  }
  return best;
}

std::string Names(const std::vector<Axis>& axes) {
  return Join(axes, ", ", [](const Axis& axis) { return Cat("i", axis.id); });
}

void Print(std::ostream& out, std::string_view role, const Factor& factor, const TileSide& side) {
  out << "  " << role << " (" << Names(factor.axes) << "): " << side.threads << " threads of "
      << side.per_thread << ", loaded " << factor.lanes << " at a time along the "
      << (factor.is_along_terms ? "terms" : role) << "\n";
}

}  // namespace

int64_t ContractionSchedule::row_tiles() const { return CeilDiv(size.rows, tile.rows.width()); }

int64_t ContractionSchedule::column_tiles() const {
  return CeilDiv(size.columns, tile.columns.width());
}

int ContractionSchedule::SharedLanes(const TileSide& side) const {
  return std::min(side.per_thread, kAccessBytes / SizeOf(size.dtype));
}

bool RunsInTiles(const fusion::Kernel& kernel) {
  return GainsFromTiles(kernel) && Obstacle(kernel).empty();
}

std::optional<fusion::Estimate> EstimateContraction(const ClosedKernel& kernel,
                                                    const GpuInfo& gpu) {
  if (!GainsFromTiles(kernel)) return std::nullopt;
  const std::string_view obstacle = Obstacle(kernel);
  if (!obstacle.empty()) return fusion::Estimate{std::numeric_limits<double>::infinity(), obstacle};
  return fusion::Estimate{PlanSplit(kernel, gpu).cycles, "leave a matrix product smaller tiles"};
}

std::optional<fusion::Split> SplitContraction(const ClosedKernel& kernel, const GpuInfo& gpu) {
  return PlanSplit(kernel, gpu).split;
}

ContractionSchedule ScheduleContraction(const ClosedKernel& kernel, const GpuInfo& gpu) {
  ContractionSchedule schedule = Analyze(kernel);
  schedule.tile = ChooseTile(schedule.size, gpu);
  PlanCopy(schedule, schedule.tile.rows, schedule.rows);
  PlanCopy(schedule, schedule.tile.columns, schedule.columns);
  schedule.store_lanes = VectorLanes(kernel, EpilogueAccesses(kernel), schedule.columns.axes,
                                     schedule.SharedLanes(schedule.tile.columns));
  return schedule;
}

std::ostream& operator<<(std::ostream& out, const ContractionSchedule& schedule) {
  const Tile& tile = schedule.tile;
  out << schedule.kernel << "  " << schedule.blocks() << " blocks, each a tile of "
      << tile.rows.width() << " by " << tile.columns.width() << " in slices of " << tile.depth
      << " terms\n";
  Print(out, "rows", schedule.rows, tile.rows);
  Print(out, "columns", schedule.columns, tile.columns);
  if (schedule.size.has_totals()) {
    out << "  runs of " << kTermsInRun << " terms add up in " << schedule.size.total_dtype()
        << "\n";
  }
  return out << "  results are stored " << schedule.store_lanes << " at a time\n  about "
             << static_cast<int64_t>(tile.cycles) << " cycles\n";
}

}  // namespace cinn::schedule::gpu
