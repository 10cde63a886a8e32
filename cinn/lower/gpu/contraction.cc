#include "cinn/lower/gpu/contraction.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "cinn/common/arithmetic.h"
#include "cinn/lower/gpu/contraction_slices.h"
#include "cinn/lower/values.h"

namespace cinn::lower::gpu {
namespace {

using schedule::gpu::ContractionSchedule;
using schedule::gpu::TileSide;
using Values = std::vector<ir::Value>;

// A warp spans so many threads' columns: one cache line of results, and few distinct factors.
constexpr int kWarpColumns = 8;

// A thread's rows or columns. They come in groups of neighbours, and the groups of all threads
// alternate, so that a warp reads one run of shared memory.
struct Strip {
  TileSide side;
  int lanes;     // In a group.
  Index tile;    // The block's place.
  Index member;  // The thread's place.

  int groups() const { return side.per_thread / lanes; }
  // In the tile, of the thread's row or column number `own`.
  Index Position(int own) const {
    return (member + int64_t{own} / lanes * side.threads) * lanes + own % lanes;
  }
  Index Global(int own) const { return tile * side.width() + Position(own); }
};

// One register for each row and each group of columns, row by row.
class Accumulators {
 public:
  Accumulators(ir::Builder& builder, ir::Type type, int count) : builder_(builder), type_(type) {
    for (int i = 0; i < count; ++i) registers_.push_back(builder.AddRegister(type));
  }

  void Clear() { Assign(Values(registers_.size(), builder_.Constant(type_, 0))); }

  Values Read() const {
    Values values;
    values.reserve(registers_.size());
    for (const int place : registers_) values.push_back(builder_.Read(place));
    return values;
  }

  void Assign(const Values& values) {
    for (size_t i = 0; i < values.size(); ++i) builder_.Assign(registers_[i], values[i]);
  }

 private:
  ir::Builder& builder_;
  ir::Type type_;
  std::vector<int> registers_;
};

class TileLowering {
 public:
  TileLowering(const ContractionBlock& block, const Strip& rows, const Strip& columns)
      : block_(block),
        builder_(block.builder),
        schedule_(block.schedule),
        rows_(rows),
        columns_(columns),
        row_slices_(block, schedule_.rows, rows.side, rows.tile),
        column_slices_(block, schedule_.columns, columns.side, columns.tile),
        slices_(CeilDiv(schedule_.size.terms, schedule_.tile.depth)),
        sums_(NewAccumulators(schedule_.size.dtype)) {}

  void Lower() {
    Fetch(0);
    Publish(0);
    const Values sums = schedule_.size.has_totals() ? SumInRuns() : Sum(0, slices_);
    // The block's next task overwrites shared memory.
    builder_.Barrier();
    WriteOut(sums);
  }

 private:
  Accumulators NewAccumulators(DType dtype) const {
    return {builder_, {dtype, columns_.lanes}, rows_.side.per_thread * columns_.groups()};
  }

  void Fetch(const Index& slice) {
    row_slices_.Fetch(slice);
    column_slices_.Fetch(slice);
  }

  void Publish(const Index& copy) {
    row_slices_.Publish(copy);
    column_slices_.Publish(copy);
  }

  ir::Value Lanes(ir::Value vector, int first, int count) {
    std::vector<int> lanes(count);
    std::iota(lanes.begin(), lanes.end(), first);
    return builder_.Shuffle(vector, vector, std::move(lanes));
  }

  static Values ReadTerm(const FactorSlices& slices, const Strip& strip, const Index& copy,
                         const Index& term) {
    Values groups;
    for (int own = 0; own < strip.side.per_thread; own += strip.lanes) {
      groups.push_back(slices.Read(copy, term, strip.Position(own), strip.lanes));
    }
    return groups;
  }

  void Multiply(const Index& copy, const Index& first, int64_t count) {
    Values sums = sums_.Read();
    for (int64_t step = 0; step < count; ++step) {
      const Index term = first + step;
      const Values rows = ReadTerm(row_slices_, rows_, copy, term);
      const Values columns = ReadTerm(column_slices_, columns_, copy, term);
      auto sum = sums.begin();
      for (int row = 0; row < rows_.side.per_thread; ++row) {
        const ir::Value factor = Lanes(rows[row / rows_.lanes], row % rows_.lanes, 1);
        for (const ir::Value& group : columns) {
          *sum = MulAdd(group, factor, *sum);
          ++sum;
        }
      }
    }
    sums_.Assign(sums);
  }

  Values Sum(const Index& first, const Index& count) {
    const int64_t steps = CeilDiv(std::min<int64_t>(schedule_.tile.depth, schedule_.size.terms), 2);
    sums_.Clear();
    builder_.For(count, [&](const Index& iteration) {
      const Index slice = first + iteration;
      // The last slice fetches itself again, which needs no branch.
      if (slices_ > 1) Fetch(builder_.Bind(Min(slice + 1, slices_ - 1), slices_));
      builder_.Barrier();
      // In straight code, ptxas would move the loads down past the arithmetic that is to hide them.
      builder_.For(2, [&](const Index& half) { Multiply(slice % 2, half * steps, steps); });
      if (slices_ > 1) Publish((slice + 1) % 2);
    });
    return sums_.Read();
  }

  Values SumInRuns() {
    const int64_t run_slices = schedule::gpu::kTermsInRun / schedule_.tile.depth;
    const DType dtype = schedule_.size.total_dtype();
    Accumulators totals = NewAccumulators(dtype);
    totals.Clear();
    builder_.For(CeilDiv(slices_, run_slices), [&](const Index& run) {
      const Index first = run * run_slices;
      const Values sums = Sum(first, Min(Index(slices_) - first, run_slices));
      Values updated = totals.Read();
      for (size_t i = 0; i < sums.size(); ++i) updated[i] = updated[i] + sums[i].Cast(dtype);
      totals.Assign(updated);
    });
    return totals.Read();
  }

  void WriteOut(const Values& sums) {
    const int lanes = schedule_.store_lanes;
    for (int row = 0; row < rows_.side.per_thread; ++row) {
      const Piece line = block_.Move({block_.point}, schedule_.rows.axes, rows_.Global(row), 1);
      for (int column = 0; column < columns_.side.per_thread; column += lanes) {
        const ir::Value& group = sums[row * columns_.groups() + column / columns_.lanes];
        const Piece piece =
            block_.Move(line, schedule_.columns.axes, columns_.Global(column) / lanes, lanes);
        IfCounts(builder_, piece.excesses,
                 [&] { RunEpilogue(piece.point, Lanes(group, column % columns_.lanes, lanes)); });
      }
    }
  }

  // Each stage has one element of a buffer at a point, so a later one can only mean that element.
  void RunEpilogue(const Point& point, ir::Value sum) {
    const fusion::ClosedKernel& kernel = schedule_.kernel;
    std::map<fusion::BufferId, ir::Value> written;
    const auto load = [&](const fusion::Access& access) {
      const auto found = written.find(access.buffer);
      return found != written.end() ? found->second : block_.Load(access, point);
    };
    for (const fusion::Stage& stage : kernel.stages) {
      const Values values = stage.is_contraction
                                ? Values()
                                : EmitValues(builder_, stage, point, load, MathFeatures());
      for (const fusion::Result& result : stage.results) {
        const ir::Value value =
            stage.is_contraction ? sum.Cast(result.dtype) : values[result.value];
        const auto& [buffer, offset] = result.destination;
        written.emplace(buffer, value);
        if (kernel.IsTile(buffer)) continue;
        builder_.Store({block_.buffers[buffer], point.Locate(offset), ir::FirstLanes(point.lanes)},
                       builder_.Splat(value, point.lanes));
      }
    }
  }

  const ContractionBlock& block_;
  ir::Builder& builder_;
  const ContractionSchedule& schedule_;
  Strip rows_;
  Strip columns_;
  FactorSlices row_slices_;
  FactorSlices column_slices_;
  int64_t slices_;
  Accumulators sums_;
};

void LowerBlock(ir::Builder& builder, const ContractionSchedule& schedule, const Index& number) {
  ContractionBlock block{builder, schedule};
  for (fusion::BufferId id = 0; id < schedule.kernel.buffers.size(); ++id) {
    const fusion::KernelBuffer& buffer = schedule.kernel.buffers[id];
    block.buffers.push_back(schedule.kernel.IsTile(id)
                                ? -1
                                : builder.AddBuffer({RoleOf(buffer), buffer.dtype, buffer.size}));
  }
  const Shape grid = {schedule.size.batch, schedule.row_tiles(), schedule.column_tiles()};
  std::vector<Index> place = Unflatten(number, grid);
  for (size_t axis = 0; axis < grid.size(); ++axis) {
    place[axis] = builder.Bind(place[axis], grid[axis]);
  }
  block.point = Point{std::vector<Index>(schedule.kernel.next_axis)}.At(schedule.batch, place[0]);

  const TileSide& rows = schedule.tile.rows;
  const TileSide& columns = schedule.tile.columns;
  const int64_t across = std::min(kWarpColumns, columns.threads);
  const Index thread = block.thread();
  const Index row = builder.Bind(thread / across % rows.threads, rows.threads);
  const Index column =
      builder.Bind(thread / (across * rows.threads) * across + thread % across, columns.threads);
  TileLowering(block, {rows, schedule.SharedLanes(rows), place[1], row},
               {columns, schedule.SharedLanes(columns), place[2], column})
      .Lower();
}

}  // namespace

ir::Function LowerContraction(const ContractionSchedule& schedule) {
  ir::Builder builder;
  ir::Function function = builder.Finish(
      schedule.blocks(), [&](const Index& block) { LowerBlock(builder, schedule, block); });
  function.threads = schedule.tile.threads();
  function.cycles = schedule.tile.cycles;
  return function;
}

}  // namespace cinn::lower::gpu
