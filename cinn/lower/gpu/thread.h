// Which points one thread works on. A thread that would be past the end repeats the last point
// rather than branch: loads then stay in straight code, and every thread reaches every barrier.
#pragma once

#include <map>

#include "cinn/lower/loops.h"
#include "cinn/schedule/gpu/schedule.h"

namespace cinn::lower::gpu {

// A vector of points, which count only if every one of `excesses` is negative.
struct Piece {
  Point point;
  std::vector<Index> excesses;
  std::optional<int64_t> step;  // Its number, if the stage is straight code.
};

using PiecesBody = std::function<void(const std::vector<Piece>&)>;

class Thread {
 public:
  Thread(ir::Builder& builder, const schedule::gpu::Schedule& schedule, const Index& block);

  ir::Builder& builder() const { return builder_; }
  const schedule::gpu::Schedule& schedule() const { return schedule_; }
  const Index& index() const { return index_; }
  const Index& group() const { return group_; }
  const Index& member() const { return member_; }
  // The group's outer point.
  const Piece& outer() const { return outer_; }

  // Goes through this member's share of the points of `axes`, `unroll` steps at a time. With
  // `is_top_level`, this is not inside any loop, so its indices can serve later stages.
  void Share(const Point& point, std::span<const fusion::Axis> axes, int lanes, int unroll,
             bool is_top_level, const PiecesBody& body);

 private:
  Piece PieceAt(const Point& point, std::span<const fusion::Axis> axes, int lanes,
                const Index& vector, bool is_top_level);
  void ShareEvenly(const Point& point, std::span<const fusion::Axis> axes, int lanes, int unroll,
                   bool is_top_level, const PiecesBody& body);
  Index Clamp(const Index& index, const Index& count, bool is_top_level, Piece& piece);

  ir::Builder& builder_;
  const schedule::gpu::Schedule& schedule_;
  Index index_;
  Index group_;
  Index member_;
  std::map<std::pair<Index, Index>, Index> clamped_;
  Piece outer_;
};

// Runs `body` if the piece counts.
void IfCounts(ir::Builder& builder, std::span<const Index> excesses,
              const std::function<void()>& body);

}  // namespace cinn::lower::gpu
