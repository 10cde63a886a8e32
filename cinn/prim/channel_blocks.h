// Keeps the values between convolutions in the order in which register tiles make them: an image
// for each block of a few channels, with those channels side by side.
#pragma once

#include "cinn/prim/graph.h"

namespace cinn::prim {

// Reorders the result of each contraction with constant panels, and all that is computed from it up
// to the next ones. It leaves those results alone of which any use needs the order they have.
void KeepChannelsInBlocks(Graph& graph);

}  // namespace cinn::prim
