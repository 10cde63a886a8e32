// The part of a stage that one of its values needs.
#pragma once

#include "cinn/fusion/kernel.h"

namespace cinn::fusion {

// A stage with no loops and no results, whose last value is the one at position `value`.
Stage ConeOf(const Stage& stage, int value);

}  // namespace cinn::fusion
