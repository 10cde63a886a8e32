#pragma once

#include <cstdint>

namespace cinn::schedule {

// What schedules know of a GPU. The defaults are an H100's.
struct GpuInfo {
  int multiprocessors = 132;
  int max_threads_per_multiprocessor = 2048;
  int max_threads_per_block = 1024;
  int64_t max_shared_bytes = 48 << 10;  // For one block.

  int64_t resident_threads() const {
    return int64_t{multiprocessors} * max_threads_per_multiprocessor;
  }
};

}  // namespace cinn::schedule
