// The emulator's environment variables. docs/testing.md describes them.
#pragma once

#include <cstdint>
#include <filesystem>

namespace cinn::emulator {

enum class ThreadOrder { kForward, kReverse, kBoth };

struct Settings {
  ThreadOrder order;
  bool sanitize;
  int device_count;
  int compute_capability;  // Such as 90.
  int64_t memory_bytes;    // Of each device.
  int max_grid_size;
  std::filesystem::path cache_folder;
};

// Reads the environment on the first call. Throws Failure for a value that makes no sense.
const Settings& GetSettings();

}  // namespace cinn::emulator
