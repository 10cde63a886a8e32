// Rewrites of the primitive graph. None changes a result by so much as a bit.
#pragma once

#include "cinn/prim/graph.h"

namespace cinn::prim {

// Turns a view of a view into one view, a view of a fill into a fill, and a view that moves nothing
// into its operand. A view within one source of a concat or an overlay becomes a view of that.
void ComposeViews(Graph& graph);

// Makes the users of equal nodes share the first of them.
void MergeDuplicates(Graph& graph);

// For each node, whether an output needs it.
std::vector<bool> NeededNodes(const Graph& graph);

// Drops the nodes that no output needs.
void RemoveDead(Graph& graph);

// Runs the rewrites in order, and verifies the graph before and after.
void Simplify(Graph& graph);

}  // namespace cinn::prim
