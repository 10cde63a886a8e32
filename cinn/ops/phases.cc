#include "cinn/ops/phases.h"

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

Index Clamp(const Index& index, int64_t extent) { return Min(Max(index, 0), extent - 1); }

// The first forward window in which `tap` is past the leading padding. It may be negative.
Index FirstWindow(const Windows& forward, const Index& tap) {
  return (tap * forward.dilation - forward.before) / forward.stride * -1;
}

}  // namespace

Index Phases::Shift(const Index& phase) const {
  return FirstWindow(forward, phase + first) - FirstWindow(forward, first + count - 1);
}

Index Phases::Tap(const Index& phase, const Index& tap) const {
  return phase + first + (Index(windows.size - 1) - tap) * period;
}

Phases::Place Phases::Locate(const Index& cell) const {
  const int64_t common = forward.stride / period;
  const Index padded = cell + forward.before;
  const Index any_phase =
      padded / common % period * ModularInverse(windows.dilation, period) % period - first;
  const Index phase = Clamp(any_phase, count);
  return {phase, cell / forward.stride, {padded % common, any_phase - phase}};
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
    windows.before = windows.span() - 1 - FirstWindow(forward, end - 1).constant();
    windows.count = CeilDiv(forward.input, forward.stride);
    result.push_back({forward, period, first, end - first, windows});
  }
  return result;
}

}  // namespace cinn::ops
