// The passes over a Program, which CINN's callers choose by name.
//
// Each returns a program with the same inputs, in which every fetched variable has its old value.
// None removes an instruction that was unused before, unless that is its job.
#pragma once

#include <unordered_set>

#include "cinn/graph/program.h"

namespace cinn::passes {

// The variables that the caller will read.
using Fetched = std::unordered_set<Variable>;

// Puts casts to float32 and back around the ops on halves that CINN computes that way.
Program AutoCast(const Program& program, const Fetched& fetched);

// Expands composite ops, such as softmax, into simpler ones. Every variable stays.
Program ExpandComposites(const Program& program, const Fetched& fetched);

// Gives each stretched operand of a binary op a broadcast_to of its own.
Program MakeBroadcastsExplicit(const Program& program, const Fetched& fetched);

// Drops the instructions whose result is their operand.
Program RemoveNoOps(const Program& program, const Fetched& fetched);

// Turns each inference dropout into a scale or into nothing, unless its mask is read or fetched.
Program RemoveInferenceDropouts(const Program& program, const Fetched& fetched);

// Drops the instructions that no fetched variable needs.
Program RemoveDead(const Program& program, const Fetched& fetched);

// Makes one cast of two, where the first loses nothing.
Program CollapseCasts(const Program& program, const Fetched& fetched);

// Makes one transpose of two, or none.
Program CollapseTransposes(const Program& program, const Fetched& fetched);

// Turns a view, cast or scale of a fill_constant into another fill_constant.
Program FoldIntoFills(const Program& program, const Fetched& fetched);

// Keeps one of several equal fill_constants.
Program ShareFills(const Program& program, const Fetched& fetched);

// Absorbs the transposes, scales and batch broadcasts that lead to a matmul.
Program FoldMatmulOperands(const Program& program, const Fetched& fetched);

// Absorbs the transposes and scales that follow a matmul.
Program FoldMatmulResults(const Program& program, const Fetched& fetched);

}  // namespace cinn::passes
