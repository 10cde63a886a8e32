#include "cinn/lower/gpu/thread.h"

#include "cinn/common/arithmetic.h"

namespace cinn::lower::gpu {

using fusion::Axis;

Thread::Thread(ir::Builder& builder, const schedule::gpu::Schedule& schedule, const Index& block)
    : builder_(builder),
      schedule_(schedule),
      index_(Index::Variable(ir::kThread, schedule.layout.threads())) {
  const schedule::gpu::BlockLayout& layout = schedule.layout;
  group_ = builder.Bind(layout.is_by_columns ? index_ % layout.groups : index_ / layout.members,
                        layout.groups);
  member_ = builder.Bind(layout.is_by_columns ? index_ / layout.groups : index_ % layout.members,
                         layout.members);
  outer_ = PieceAt({std::vector<Index>(schedule.kernel.next_axis)}, schedule.kernel.outer,
                   layout.lanes, block * layout.groups + group_, /*is_top_level=*/true);
}

Index Thread::Clamp(const Index& index, const Index& count, bool is_top_level, Piece& piece) {
  if (index.range().max < count.range().min) return index;
  piece.excesses.push_back(index - count);
  const auto known = clamped_.find({index, count});
  if (known != clamped_.end()) return known->second;
  const Index last = count - 1;
  const Index least =
      last.is_constant() ? Min(index, last.constant()) : last + Min(index - last, 0);
  Index clamped = builder_.Bind(least, count.range().max);
  if (is_top_level) clamped_[{index, count}] = clamped;
  return clamped;
}

Piece Thread::PieceAt(const Point& point, std::span<const Axis> axes, int lanes,
                      const Index& vector, bool is_top_level) {
  Piece piece{point};
  std::vector<Axis> in_vectors(axes.begin(), axes.end());
  if (lanes > 1) {
    in_vectors.back().extent /= lanes;
    in_vectors.back().count = in_vectors.back().count / lanes;
  }
  piece.point =
      point.At(in_vectors, Clamp(vector, fusion::NumPoints(in_vectors), is_top_level, piece));
  for (const Axis& axis : in_vectors) {
    if (axis.count == axis.extent) continue;
    Index& coordinate = piece.point.coordinates[axis.id];
    coordinate = Clamp(coordinate, point.Locate(axis.count), is_top_level, piece);
  }
  if (lanes > 1) {
    Index& last = piece.point.coordinates[axes.back().id];
    last = last * lanes + Index::Variable(ir::kLane, lanes);
    piece.point.lanes = piece.point.active = lanes;
  }
  return piece;
}

void Thread::ShareEvenly(const Point& point, std::span<const Axis> axes, int lanes, int unroll,
                         bool is_top_level, const PiecesBody& body) {
  const int members = schedule_.layout.members;
  const int64_t vectors = fusion::NumPoints(axes) / lanes;
  const int64_t steps = CeilDiv(vectors, members);
  const bool is_straight = is_top_level && steps <= unroll;
  const auto emit_steps = [&](const Index& first, int64_t count) {
    std::vector<Piece> pieces;
    for (int64_t step = 0; step < count; ++step) {
      pieces.push_back(
          PieceAt(point, axes, lanes, (first + step) * members + member_, is_straight));
      if (is_straight) pieces.back().step = step;
    }
    if (count > 0) body(pieces);
  };
  // The loop takes only steps at which every member has a vector.
  const int64_t iterations = steps <= unroll ? 0 : vectors / members / unroll;
  builder_.For(iterations, [&](const Index& iteration) { emit_steps(iteration * unroll, unroll); });
  emit_steps(iterations * unroll, steps - iterations * unroll);
}

void Thread::Share(const Point& point, std::span<const Axis> axes, int lanes, int unroll,
                   bool is_top_level, const PiecesBody& body) {
  const Index count = point.Locate(axes.back().count);
  const int64_t shortest = count.range().min;
  if (shortest % lanes == 0) {
    ShareEvenly(point, axes, lanes, unroll, is_top_level, body);
    return;
  }
  // The last piece of the axis is not whole vectors, so it goes by single elements.
  std::vector<Axis> fixed(axes.begin(), axes.end());
  const auto share_if_count_is = [&](int64_t length, int width) {
    fixed.back().count = fixed.back().extent = length;
    builder_.If(count, length, [&] { ShareEvenly(point, fixed, width, unroll, false, body); });
  };
  share_if_count_is(axes.back().extent, lanes);
  share_if_count_is(shortest, 1);
}

void IfCounts(ir::Builder& builder, std::span<const Index> excesses,
              const std::function<void()>& body) {
  if (excesses.empty()) {
    body();
  } else {
    builder.IfNegative(excesses.front(), [&] { IfCounts(builder, excesses.subspan(1), body); });
  }
}

}  // namespace cinn::lower::gpu
