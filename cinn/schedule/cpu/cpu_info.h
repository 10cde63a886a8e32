#pragma once

#include <cstdint>

namespace cinn::schedule {

// What schedules know of a processor. The number of threads is not part of it, so results never
// depend on that.
struct CpuInfo {
  int vector_bytes = 16;
  int vector_registers = 16;
  int64_t l1_bytes = int64_t{32} << 10;
  int64_t l2_bytes = int64_t{1} << 20;
  int64_t last_level_bytes = int64_t{32} << 20;
  // Narrower elements have no masked load or store, and are then moved one at a time.
  int min_masked_bytes = 1;
  // With AVX2, an AMD core takes a dozen cycles for one, and later loads wait for it.
  bool has_fast_masked_stores = false;
  bool has_fast_streaming_stores = true;
  // Whether its prefetcher keeps ahead of a load whose addresses lie pages apart.
  bool follows_long_strides = false;
  bool has_mul_add = false;
  bool has_scale_by_power_of_two = false;

  // As with SSE and AVX2, where a tile of sums takes nearly all of them.
  bool has_few_registers() const { return vector_registers <= 16; }
};

inline constexpr int kCacheLineBytes = 64;

}  // namespace cinn::schedule
