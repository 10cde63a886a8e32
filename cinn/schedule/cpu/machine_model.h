// The machine that the host's cost models assume. It is the same everywhere, so that results do not
// depend on the number of threads.
#pragma once

#include <cstdint>

#include "cinn/fusion/closed_kernel.h"

namespace cinn::schedule {

inline constexpr int kCores = 4;
// What it costs to set them to work.
inline constexpr double kForkCycles = 12000;
// Between the rates of the last-level cache and of memory, for one core.
inline constexpr double kBytesPerCycle = 8;
inline constexpr double kVectorsPerCycleFromL2 = 0.45;
inline constexpr double kMulAddsPerCycle = 2;
inline constexpr double kMulAddLatency = 4;
inline constexpr int64_t kL1WayBytes = 4096;
// Enough for the threads to finish at about the same time.
inline constexpr int64_t kEnoughTasks = 16;

// A square block that is transposed takes this many registers.
inline constexpr int kMaxBlockSide = 16;
// Below this, shuffles of whole rows do better than a transposition.
inline constexpr int64_t kMinTransposedExtent = 6;

inline double Real(int64_t count) { return static_cast<double>(count); }

// Whether lines that lie so far apart fall into few cache sets, and so evict each other.
inline bool SharesCacheSets(int64_t pitch_bytes) { return pitch_bytes % (kL1WayBytes / 4) == 0; }

inline int64_t BytesOf(const fusion::KernelBuffer& buffer) {
  return buffer.size * SizeOf(buffer.dtype);
}

}  // namespace cinn::schedule
