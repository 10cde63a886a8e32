// Decides which values get a stage of their own. All others are computed where they are used.
#pragma once

#include <span>
#include <vector>

#include "cinn/prim/graph.h"

namespace cinn::fusion {

// One flag for each node. A root is an output, a reduction, a routine's operand or result, or a
// value that is too costly to compute again: for consumers that disagree on its indices, or under a
// broadcast.
std::vector<bool> ChooseRoots(const prim::Graph& graph);

// Whether the node's elements are in memory before any kernel runs.
bool IsGiven(const prim::Node& node);

// Whether it is a concat whose operands each get a kernel that writes a part of its buffer.
bool IsWrittenInParts(const prim::Node& node);

// The operands that a routine reads from memory: all but one that it updates in place.
std::span<const prim::NodeId> SeenOperands(const prim::Node& call);

}  // namespace cinn::fusion
