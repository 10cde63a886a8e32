/// @file
/// The seed of random ops that have none of their own.
#pragma once

#include <cstdint>

namespace cinn {

/// 0, the default, means that each call draws from the system's entropy.
uint64_t RandomSeed();

/// Calls still differ from each other, but the same calls in the same order repeat their results
/// after the same seed.
void SetRandomSeed(uint64_t seed);

}  // namespace cinn
