// Where the lanes of a vector lie in memory, and so what it takes to load or store them.
#pragma once

#include <optional>

#include "cinn/index/index.h"

namespace cinn::schedule {

// Lane k is at base + distances[k].
struct LanePattern {
  Index base;
  std::vector<int64_t> distances;

  bool is_uniform() const;
  bool is_contiguous() const;

  // The starts, as distances, of the fewest vectors of `lanes` elements that cover all lanes. None
  // if so many are needed that a gather or a scatter is better.
  std::optional<std::vector<int64_t>> Windows(int lanes) const;
};

// The pattern of `offset` as variable `lane` goes from 0 to count - 1. None if the distances change
// with other variables.
std::optional<LanePattern> FindLanePattern(const Index& offset, int lane, int count);

}  // namespace cinn::schedule
