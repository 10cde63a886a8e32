// What long reductions need on every target: wide accumulators, and splitting.
#pragma once

#include "cinn/fusion/split.h"

namespace cinn::schedule {

// Adding this many terms in a row in float32 errs by 2e-6 at the very worst.
inline constexpr int64_t kMaxNarrowSteps = 64;

// Whether nearly all of the kernel's work is a reduction in its first stage.
bool CanSplit(const fusion::Kernel& kernel);

// Cuts the first stage of such a kernel into about `pieces`, or fewer if they would be too short.
std::optional<fusion::Split> SplitInto(const fusion::Kernel& kernel, int64_t pieces);

}  // namespace cinn::schedule
