#include "cinn/runtime/random_seed.h"

#include <atomic>
#include <optional>
#include <random>

#include "cinn/runtime/call_state.h"
#include "cinn/runtime/pinned_key.h"

namespace cinn {
namespace {

std::atomic<uint64_t> global_seed = 0;
std::atomic<uint64_t> calls_since_seeding = 0;
thread_local std::optional<uint64_t> pinned_key;

// The finaliser of SplitMix64: a bijection under which neighbours land far apart.
uint64_t Scramble(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

}  // namespace

uint64_t RandomSeed() { return global_seed; }

void SetRandomSeed(uint64_t seed) {
  global_seed = seed;
  calls_since_seeding = 0;
}

void PinRandomKey(std::optional<uint64_t> key) { pinned_key = key ? *key : NextRandomKey(); }

void UnpinRandomKey() { pinned_key.reset(); }

uint64_t NextRandomKey() {
  if (pinned_key) return *pinned_key;
  if (const uint64_t seed = global_seed; seed != 0) {
    return Scramble(Scramble(seed) + calls_since_seeding++);
  }
  // Keeps no state that a forked child would repeat.
  thread_local std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>()(entropy);
}

}  // namespace cinn
