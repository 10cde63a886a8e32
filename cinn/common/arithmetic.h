// Integer division with a stated rounding. Every divisor is positive.
#pragma once

#include <cstdint>

namespace cinn {

constexpr int64_t FloorDiv(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }
constexpr int64_t CeilDiv(int64_t a, int64_t b) { return a / b + (a % b > 0 ? 1 : 0); }
constexpr int64_t RoundUp(int64_t a, int64_t b) { return CeilDiv(a, b) * b; }
constexpr int64_t RoundDown(int64_t a, int64_t b) { return FloorDiv(a, b) * b; }

// The length that shares `extent` evenly among the fewest pieces of at most `longest`.
constexpr int64_t EvenPiece(int64_t extent, int64_t longest) {
  return CeilDiv(extent, CeilDiv(extent, longest));
}

}  // namespace cinn
