// Sums of products whose windows slide over one factor, as in a depthwise convolution.
#pragma once

#include "cinn/fusion/kernel.h"

namespace cinn::fusion {

// Positions among a stage's values.
struct FilterFactors {
  int cells;  // It is computed from one load alone.
  int weights;
};

// The roles of two values of a stage that sums their products, if that makes it a filter. `kept`
// are the axes of its results.
std::optional<FilterFactors> FindFilter(const Stage& stage, int left, int right,
                                        std::span<const Axis> kept);

// These two are for a stage that is a filter.
FilterFactors FactorsOf(const Stage& stage);
Access CellsOf(const Stage& stage);

// How far a step along an axis of windows, and one along an axis of taps, move among the cells.
struct Overlap {
  int64_t stride;
  int64_t dilation;

  // From the first cell that they meet to the last.
  int64_t Span(int64_t windows, int64_t taps) const {
    return (windows - 1) * stride + (taps - 1) * dilation + 1;
  }
  // How many different cells they meet.
  int64_t Cells(int64_t windows, int64_t taps) const;
};

// None if no two of the windows share a cell along these axes.
std::optional<Overlap> OverlapOf(const Index& offset, const Axis& windows, const Axis& taps);

}  // namespace cinn::fusion
