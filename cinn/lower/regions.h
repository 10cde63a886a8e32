// Cuts a stage's loops where its conditions change. Within a region the ranges of the indices
// decide each condition and undo each clamp, so only the chosen source is read, in whole vectors.
#pragma once

#include "cinn/lower/loops.h"

namespace cinn::lower {

// The operand that `value` picks, if it is a select on a condition that the ranges decide.
std::optional<int> ChosenOperand(const fusion::Stage& stage, int value, const Point& point);

// False for the values that serve only the operands that such selects pass over.
std::vector<bool> NeededValues(const fusion::Stage& stage, const Point& point);

// The iterations from `begin` up to `end`.
struct Region {
  int64_t begin;
  int64_t end;
};

// For a loop whose every iteration takes `step` points of `axis`. One region, unless the point has
// come through ForEachInner.
std::vector<Region> FindRegions(const Point& point, int axis, int64_t step, int64_t iterations,
                                bool is_vector_loop);

// As ForEach over the stage's inner axes, but it first branches on the region that the task is in.
// The loops that `body` adds are cut too.
void ForEachInner(ir::Builder& builder, const fusion::Stage& stage, const Point& task, int skipped,
                  const PointBody& body);

}  // namespace cinn::lower
