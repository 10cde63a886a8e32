// Separates what can be computed at compile time from what each call must compute.
#pragma once

#include "cinn/prim/graph.h"
#include "cinn/prim/panels.h"

namespace cinn::prim {

// Moves the work on literals out of `graph`, and returns it as a graph with no inputs. Its outputs
// become further inputs of `graph`. A value much larger than the literals behind it stays, and so
// do index checks, which must raise in a call. No node that depends on its order is in both graphs.
Graph SplitOffConstants(Graph& graph, const PanelWidth& panel_width);

// Turns the last inputs of `graph` into literals.
void BindConstants(Graph& graph, const std::vector<Tensor>& values);

}  // namespace cinn::prim
