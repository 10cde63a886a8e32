#include <algorithm>

#include "cinn/lower/cpu/memory.h"
#include "cinn/lower/cpu/patterns.h"

namespace cinn::lower {
namespace {

// Shuffles within so many bytes are the cheapest.
constexpr int kSegmentBytes = 16;

// Each round swaps the off-diagonal quarters of ever smaller squares. The squares within a segment
// take as many rounds of interleaving instead, for which every processor has one instruction.
void TransposeRegisters(ir::Builder& builder, std::vector<ir::Value>& rows) {
  const auto side = static_cast<int>(rows.size());
  const int segment = std::min(side, kSegmentBytes / SizeOf(rows.front().type().dtype));
  for (int half = side / 2; half > 0; half /= 2) {
    std::vector<int> upper(side);
    std::vector<int> lower(side);
    for (int lane = 0; lane < side; ++lane) {
      if (half < segment) {
        upper[lane] = lane % 2 * side + lane / segment * segment + lane % segment / 2;
        lower[lane] = upper[lane] + segment / 2;
      } else {
        upper[lane] = (lane & half) != 0 ? side + lane - half : lane;
        lower[lane] = upper[lane] + half;
      }
    }
    for (int row = 0; row < side; ++row) {
      if ((row & half) != 0) continue;
      const ir::Value top = rows[row];
      rows[row] = builder.Shuffle(top, rows[row + half], upper);
      rows[row + half] = builder.Shuffle(top, rows[row + half], lower);
    }
  }
}

class Transposer {
 public:
  explicit Transposer(const StageEmitter& emitter)
      : emitter_(emitter),
        builder_(emitter.builder()),
        along_(emitter.stage().inner.end()[-2]),
        across_(emitter.stage().inner.back()),
        side_(emitter.schedule().lanes),
        reading_{.values = emitter.stage().values} {}

  void CopyPlane(const Point& plane) const {
    const Index rows = plane.Locate(across_.count);
    if (!emitter_.schedule().has_padded_destination) {
      Sweep(builder_, plane, across_, side_, 1, [&](const std::vector<Point>& group) {
        const Index first = group.front().coordinates[across_.id].Substitute(ir::kLane, 0);
        CopyBand(plane, first, group.front().active, [&](int row) { return first + row; });
      });
      return;
    }
    const bool is_ragged = rows.range().min % side_ != 0 || rows.range().max % side_ != 0;
    builder_.For((rows + side_ - 1) / side_, [&](const Index& band) {
      // Past the last row, that one is read again, so one loop serves all bands.
      CopyBand(plane, band * side_, side_, [&](int row) {
        const Index wanted = band * side_ + row;
        return is_ragged ? rows - 1 + Min(wanted - rows + 1, 0) : wanted;
      });
    });
  }

 private:
  void CopyBand(const Point& plane, const Index& first_row, int rows,
                const std::function<Index(int row)>& source_row) const {
    const fusion::Result& result = emitter_.stage().results.front();
    Sweep(builder_, plane, along_, side_, 1, [&](const std::vector<Point>& group) {
      const Point& column = group.front();
      std::vector<ir::Value> block;
      block.reserve(side_);
      for (int row = 0; row < side_; ++row) {
        block.push_back(row < rows ? Read(column.With(across_.id, source_row(row)))
                                   : block.front());
      }
      TransposeRegisters(builder_, block);
      const Index first_column = column.coordinates[along_.id].Substitute(ir::kLane, 0);
      for (int row = 0; row < column.active; ++row) {
        Point point = column.With(along_.id, first_column + row)
                          .With(across_.id, first_row + Index::Variable(ir::kLane, rows));
        point.active = rows;
        Store(builder_, result.destination, point, block[row].Cast(result.dtype), emitter_.cpu());
      }
    });
  }

  ir::Value Read(const Point& point) const {
    const StageEmitter reader(emitter_, reading_, emitter_.schedule());
    return builder_.Splat(reader.Emit({point}).front()[emitter_.stage().results.front().value],
                          side_);
  }

  const StageEmitter& emitter_;
  ir::Builder& builder_;
  const fusion::Axis& along_;
  const fusion::Axis& across_;
  int side_;
  fusion::Stage reading_;  // Stores nothing.
};

}  // namespace

void LowerTranspose(const StageEmitter& emitter, const Point& task) {
  const std::span<const fusion::Axis> loops = emitter.stage().inner;
  const Transposer transposer(emitter);
  ForEach(emitter.builder(), task, loops.first(loops.size() - 2), schedule::kNoAxis,
          [&](const Point& plane) { transposer.CopyPlane(plane); });
}

}  // namespace cinn::lower
