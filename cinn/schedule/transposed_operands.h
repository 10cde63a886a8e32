// Finds the operands that are contiguous along another outer axis than the results, and routes them
// through tiles.
#pragma once

#include "cinn/fusion/closed_kernel.h"

namespace cinn::schedule {

// A load among a kernel's stages.
struct Operand {
  size_t stage;
  size_t value;
  DType dtype;
};

// The inputs that move by one element along `along`, jump along `across`, and stay put in their
// stage's own loops.
std::vector<Operand> FindTransposed(const fusion::ClosedKernel& kernel, int along, int across);

struct TileShape {
  int64_t rows;
  int64_t pitch;
};

// Makes the operand read a new tile with a row for each point of `along`. Returns the stage that
// fills it, whose loops are `along` and `across`.
fusion::Stage RedirectToTile(fusion::ClosedKernel& kernel, const Operand& operand,
                             const fusion::Axis& along, const fusion::Axis& across,
                             TileShape shape);

}  // namespace cinn::schedule
