#include "cinn/ops/phases.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cinn/common/arithmetic.h"

namespace cinn::ops {
namespace {

// The x in [0, modulus) with x * value = 1 modulo `modulus`, by Euclid. The two are coprime.
int64_t ModularInverse(int64_t value, int64_t modulus) {
  int64_t inverse = 0;
  int64_t next = 1;
  for (int64_t rest = modulus; value != 0;) {
    inverse = std::exchange(next, inverse - rest / value * next);
    rest = std::exchange(value, rest % value);
  }
  return inverse - RoundDown(inverse, modulus);
}

Index Clamp(const Index& index, int64_t extent) { return Min(Min(index * -1, 0) * -1, extent - 1); }

}  // namespace

Index Phases::Tap(const Index& phase, const Index& tap) const {
  return phase + first + (Index(windows.size - 1) - tap) * period;
}

Phases::Place Phases::Locate(const Index& cell) const {
  const int64_t common = forward.stride / period;
  const Index padded = cell + forward.before;
  const Index any_phase =
      padded / common % period * ModularInverse(windows.dilation, period) % period - first;
  const Index phase = Clamp(any_phase, count);
  const Index any_window =
      padded / forward.stride - (phase + first) * forward.dilation / forward.stride - first_window;
  const Index window = Clamp(any_window, windows.count);
  return {phase, window, {padded % common, any_phase - phase, any_window - window}};
}

std::vector<Phases> SplitIntoPhases(const Windows& forward) {
  const int64_t common = std::gcd(forward.stride, forward.dilation);
  const int64_t period = forward.stride / common;
  const int64_t longer = forward.size % period;  // So many phases have one tap more.
  std::vector<Phases> result;
  for (const auto& [first, end] : {std::pair<int64_t, int64_t>{0, longer}, {longer, period}}) {
    Windows windows{.input = forward.count,
                    .size = CeilDiv(forward.size - first, period),
                    .dilation = forward.dilation / common};
    if (first == end || windows.size == 0) continue;
    // Only windows that reach dy, and that give an unpadded cell in some phase.
    const int64_t lowest = std::max<int64_t>(
        CeilDiv(forward.before - (end - 1) * forward.dilation, forward.stride), 0);
    const int64_t highest = std::min(
        FloorDiv(forward.before + forward.input - 1 - first * forward.dilation, forward.stride),
        forward.count + windows.span() - 2);
    if (lowest > highest) continue;
    windows.before = windows.span() - 1 - lowest;
    windows.count = highest - lowest + 1;
    result.push_back({forward, period, first, end - first, windows, lowest});
  }
  return result;
}

}  // namespace cinn::ops
