// Runs strided windows backwards without multiplying by inserted zeros.
//
// Tap k of window i reads cell i * stride + k * dilation. Taps that lie `period` apart read the
// same cells, and form a phase. No cell belongs to two phases, and the gradient of a phase's cells
// is a convolution of stride 1. Phases with equally many taps differ only in their weights, so at
// most two contractions along an axis serve any stride.
#pragma once

#include <vector>

#include "cinn/index/index.h"
#include "cinn/ops/windows.h"

namespace cinn::ops {

// Consecutive phases with equally many taps.
struct Phases {
  Windows forward;
  int64_t period = 1;
  int64_t first = 0;  // A phase is numbered as its first tap.
  int64_t count = 0;
  // Over the forward result, for the last phase. Window i gives the phase's one cell among the
  // `stride` unpadded cells from i * stride on.
  Windows windows;

  // How far a phase's windows lie after those of the last. Every `phase` counts from `first`.
  Index Shift(const Index& phase) const;
  // The forward tap that belongs to `tap` of `windows`.
  Index Tap(const Index& phase, const Index& tap) const;

  struct Place {
    Index phase;  // Both are in range for any cell.
    Index window;
    std::vector<Index> misses;  // All are 0 exactly if these phases hold the cell.
  };
  // Where the gradient of a cell of the unpadded input is.
  Place Locate(const Index& cell) const;
};

// `forward` has cells and windows.
std::vector<Phases> SplitIntoPhases(const Windows& forward);

}  // namespace cinn::ops
