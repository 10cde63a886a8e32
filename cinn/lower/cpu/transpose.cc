#include "cinn/lower/cpu/memory.h"
#include "cinn/lower/cpu/patterns.h"

namespace cinn::lower {
namespace {

// Each round swaps the off-diagonal quarters of ever smaller squares.
void TransposeRegisters(ir::Builder& builder, std::vector<ir::Value>& rows) {
  const auto side = static_cast<int>(rows.size());
  for (int half = side / 2; half > 0; half /= 2) {
    std::vector<int> upper(side);
    std::vector<int> lower(side);
    for (int lane = 0; lane < side; ++lane) {
      const bool is_right = (lane & half) != 0;
      upper[lane] = is_right ? side + lane - half : lane;
      lower[lane] = is_right ? side + lane : lane + half;
    }
    for (int row = 0; row < side; ++row) {
      if ((row & half) != 0) continue;
      const ir::Value top = rows[row];
      rows[row] = builder.Shuffle(top, rows[row + half], upper);
      rows[row + half] = builder.Shuffle(top, rows[row + half], lower);
    }
  }
}

}  // namespace

// The tile is padded to whole blocks, so only the loads need care at its edges.
void LowerTranspose(const StageEmitter& emitter, const Point& task) {
  ir::Builder& builder = emitter.builder();
  const fusion::Stage& stage = emitter.stage();
  const fusion::Axis& along = stage.inner[0];
  const fusion::Axis& across = stage.inner[1];
  const auto& source = std::get<fusion::Access>(stage.values.front().kind);
  const fusion::Access& tile = stage.results.front().destination;
  const int side = emitter.schedule().lanes;
  const Index rows = task.Locate(across.count);

  const auto copy_block = [&](const Point& column, const Index& first_row) {
    std::vector<ir::Value> block;
    for (int row = 0; row < side; ++row) {
      // Past the last row, that one is read again.
      Index clamped = first_row + row;
      if (rows.range().min % side != 0 || rows.range().max % side != 0) {
        clamped = rows - 1 + Min(clamped - rows + 1, 0);
      }
      const Point point = column.With(across.id, clamped);
      block.push_back(builder.Splat(Load(builder, source, point, emitter.cpu()), side));
      for (const fusion::Access& line : emitter.schedule().prefetches) {
        builder.Prefetch(line.buffer, point.Locate(line.offset).Substitute(ir::kLane, 0));
      }
    }
    TransposeRegisters(builder, block);
    const Index first_column = column.coordinates[along.id].Substitute(ir::kLane, 0);
    for (int row = 0; row < column.active; ++row) {
      Point point = column.With(along.id, first_column + row)
                        .With(across.id, first_row + Index::Variable(ir::kLane, side));
      point.active = side;
      Store(builder, tile, point, block[row]);
    }
  };
  builder.For((rows + side - 1) / side, [&](const Index& band) {
    Sweep(builder, task, along, side, 1,
          [&](const std::vector<Point>& group) { copy_block(group.front(), band * side); });
  });
}

}  // namespace cinn::lower
