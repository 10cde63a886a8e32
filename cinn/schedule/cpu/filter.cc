#include "cinn/schedule/cpu/filter.h"

#include <algorithm>
#include <limits>

#include "cinn/common/arithmetic.h"
#include "cinn/fusion/filters.h"
#include "cinn/schedule/cpu/machine_model.h"

namespace cinn::schedule {
namespace {

using fusion::Axis;
using fusion::NumPoints;
using fusion::Stage;

constexpr int kMaxTaps = 7;
constexpr int kMaxVectors = 8;
// Bounds the code of a tile.
constexpr int kMaxProducts = 112;
// Fewer sums than this wait for each other.
constexpr double kSumsInFlight = kMulAddLatency * kMulAddsPerCycle;
// Of the time to load, since loads and arithmetic overlap.
constexpr double kUnhiddenShare = 0.3;
constexpr double kStepCost = 3;
constexpr double kTileCost = 8;
// Each further shape of tile is more code to compile.
constexpr double kCostOfShape = 0.01;

// The sum of `cost` over the pieces of `length` that make up `extent`.
template <typename Cost>
double SumOverPieces(int64_t extent, int64_t length, Cost cost) {
  const int64_t rest = extent % length;
  return Real(extent / length) * cost(length) + (rest > 0 ? cost(rest) : 0);
}

struct Choice {
  FilterTile tile;
  int vectors = 1;
  double instructions = std::numeric_limits<double>::infinity();
};

// One choice of the axis of rows and that of taps.
class Option {
 public:
  Option(const Stage& stage, const FilterLoads& loads, const StageSchedule& schedule,
         const Axis& row, const Axis& tap)
      : stage_(stage),
        loads_(loads),
        row_(row),
        tap_(tap),
        width_(CeilDiv(fusion::FindAxis(stage.inner, schedule.vector_axis)->extent,
                       int64_t{schedule.lanes})),
        planes_(NumPoints(fusion::Without(stage.inner, schedule.vector_axis)) / row.extent),
        has_scalar_weights_(!stage.Varies(fusion::FactorsOf(stage).weights, schedule.vector_axis)),
        overlap_(fusion::OverlapOf(fusion::CellsOf(stage).offset, row, tap)) {}

  // Replaces `best` with any better tile that has so many taps.
  void TryShapes(int taps, int registers, Choice& best) const {
    for (int vectors = 1; vectors <= std::min<int64_t>(kMaxVectors, width_); ++vectors) {
      const int64_t sums =
          std::min<int64_t>(registers - WeightRegisters(vectors, taps), kMaxProducts / taps);
      const auto most = static_cast<int>(std::min(sums / vectors, row_.extent));
      for (int rows = most; rows > 0 && 2 * rows >= most; --rows) {
        const double instructions = Instructions(rows, vectors, taps);
        if (instructions >= best.instructions) continue;
        best = {{row_.id, rows, tap_.id, taps}, vectors, instructions};
      }
    }
  }

 private:
  int64_t WeightRegisters(int64_t vectors, int64_t taps) const {
    return has_scalar_weights_ ? taps : taps * vectors;
  }

  double Instructions(int64_t rows, int64_t vectors, int64_t taps) const {
    const double plane = SumOverPieces(row_.extent, rows, [&](int64_t height) {
      return SumOverPieces(width_, vectors, [&](int64_t some) { return Tile(height, some, taps); });
    });
    const auto shapes = [](int64_t extent, int64_t length) { return extent % length == 0 ? 1 : 2; };
    const int copies =
        shapes(row_.extent, rows) * shapes(width_, vectors) * shapes(tap_.extent, taps);
    return Real(planes_) * plane * (1 + kCostOfShape * copies);
  }

  double Tile(int64_t rows, int64_t vectors, int64_t taps) const {
    const double sums = Real(rows * vectors);
    const double sweep = SumOverPieces(tap_.extent, taps, [&](int64_t some) {
      const int64_t cells = overlap_ ? overlap_->Cells(rows, some) : rows * some;
      const double loading = Real(cells * vectors) * loads_.cells +
                             Real(WeightRegisters(vectors, some)) * loads_.weights;
      const double arithmetic = std::max(sums, kSumsInFlight) * Real(some);
      return std::max(arithmetic, loading) + kUnhiddenShare * loading + kStepCost;
    });
    return sweep * Real(NumPoints(stage_.reduced) / tap_.extent) + kTileCost + sums;
  }

  const Stage& stage_;
  const FilterLoads& loads_;
  const Axis& row_;
  const Axis& tap_;
  int64_t width_;  // In vectors.
  int64_t planes_;
  bool has_scalar_weights_;
  std::optional<fusion::Overlap> overlap_;
};

// Those along which the weights stay the same. The first stands for a tile of one row.
std::vector<Axis> RowAxes(const Stage& stage, int vector_axis) {
  std::vector<Axis> rows = {{kNoAxis, 1}};
  std::ranges::copy_if(stage.inner, std::back_inserter(rows), [&](const Axis& axis) {
    return axis.id != vector_axis && !axis.is_ragged && !stage.HasCountThatDependsOn(axis.id) &&
           !stage.Varies(fusion::FactorsOf(stage).weights, axis.id);
  });
  return rows;
}

}  // namespace

double PlanFilter(const Stage& stage, const FilterLoads& loads, StageSchedule& schedule,
                  const CpuInfo& cpu) {
  // A cell needs a register, and so do its parts or a product that is not fused.
  const int registers = cpu.vector_registers - (cpu.has_mul_add && loads.cells <= 1 ? 1 : 2);
  Choice best;
  for (const Axis& row : RowAxes(stage, schedule.vector_axis)) {
    for (const Axis& tap : stage.reduced) {
      const Option option(stage, loads, schedule, row, tap);
      option.TryShapes(static_cast<int>(EvenPiece(tap.extent, kMaxTaps)), registers, best);
      option.TryShapes(1, registers, best);
    }
  }
  schedule.pattern = StageSchedule::Pattern::kFilter;
  schedule.unroll = best.vectors;
  schedule.filter = best.tile;
  return best.instructions;
}

}  // namespace cinn::schedule
