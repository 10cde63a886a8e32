#include "backends/llvm/host_cpu.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "cinn/common/error.h"
#include "cinn/common/text.h"

namespace cinn::llvm_backend {
namespace {

#if defined(__aarch64__)
constexpr bool kIsAArch64 = true;
#else
constexpr bool kIsAArch64 = false;
#endif

struct Level {
  std::string_view name;
  std::vector<std::string_view> features;  // Those that it adds to the level before.
  int vector_bytes;
};

const std::vector<Level>& Levels() {
  static const std::vector<Level> levels = {
      {"x86-64", {"sse2"}, 16},
      {"x86-64-v2", {"sse4.2", "popcnt"}, 16},
      {"x86-64-v3", {"avx2", "fma", "f16c", "bmi2", "lzcnt", "movbe"}, 32},
      {"x86-64-v4", {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}, 64},
  };
  return levels;
}

// The end of the levels that a processor with `features` has.
auto EndOfSupportedLevels(const llvm::StringMap<bool>& features) {
  return std::ranges::find_if_not(Levels(), [&](const Level& level) {
    return std::ranges::all_of(level.features, [&](auto name) { return features.lookup(name); });
  });
}

// AVX-512 masks every element, AVX2 those of 32 and 64 bits, and SSE and NEON none.
int MinMaskedBytes(int vector_bytes) {
  if (vector_bytes == 64) return 1;
  return vector_bytes == 32 ? 4 : vector_bytes;
}

}  // namespace

void ReadCacheSizes(const std::string& folder, schedule::CpuInfo& info) {
  for (int index = 0;; ++index) {
    const auto open = [&](std::string_view name) {
      return std::ifstream(Cat(folder, "/index", index, "/", name));
    };
    int level = 0;
    std::string type;
    int64_t kibibytes = 0;
    if (!(open("level") >> level) || !(open("type") >> type)) return;
    if (type == "Instruction" || !(open("size") >> kibibytes) || kibibytes <= 0) continue;
    if (level == 1) info.l1_bytes = kibibytes << 10;
    if (level == 2) info.l2_bytes = kibibytes << 10;
    if (level == 3) info.last_level_bytes = kibibytes << 10;
  }
}

HostCpu DetectHostCpu() {
  const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  const auto supported_end = EndOfSupportedLevels(features);
  HostCpu cpu;
  const char* wanted = std::getenv("CINN_CPU");  // NOLINT(concurrency-mt-unsafe)
  if (wanted != nullptr && *wanted != '\0') {
    const auto level = std::ranges::find(Levels(), wanted, &Level::name);
    if (level == Levels().end()) {
      const std::string names = Join(Levels(), ", ", [](const Level& one) { return one.name; });
      throw InvalidArgument(Cat("CINN_CPU must be one of ", names, "; got '", wanted, "'"));
    }
    if (level >= supported_end) {
      throw TargetUnavailable(Cat("CINN_CPU is ", wanted, ", which this processor cannot run"));
    }
    cpu.name = wanted;
    cpu.info.vector_bytes = level->vector_bytes;
  } else {
    cpu.name = llvm::sys::getHostCPUName();
    for (const auto& feature : features) {
      cpu.features.push_back((feature.second ? "+" : "-") + feature.first().str());
    }
    // Schedules are for NEON, and a core's name implies SVE even where the system turns it off.
    if (kIsAArch64) cpu.features.emplace_back("-sve");
    if (supported_end != Levels().begin()) {
      cpu.info.vector_bytes = std::prev(supported_end)->vector_bytes;
    }
  }
  cpu.info.min_masked_bytes = MinMaskedBytes(cpu.info.vector_bytes);
  cpu.info.has_fast_masked_stores = cpu.info.vector_bytes == 64;
  cpu.info.has_scale_by_power_of_two = cpu.info.vector_bytes == 64;
  cpu.info.vector_registers = kIsAArch64 || cpu.info.vector_bytes == 64 ? 32 : 16;
  cpu.info.has_mul_add = kIsAArch64 || cpu.info.vector_bytes >= 32;
  // On these a core streams more slowly than it prefetches and stores.
  const llvm::StringRef core = llvm::sys::getHostCPUName();
  cpu.info.has_fast_streaming_stores =
      core != "skylake-avx512" && core != "cascadelake" && core != "cooperlake";
  cpu.info.follows_long_strides = cpu.name == "znver5";
  // sysconf adds up all the last-level caches of an AMD package, of which a core can use only one.
  ReadCacheSizes("/sys/devices/system/cpu/cpu0/cache", cpu.info);
  return cpu;
}

}  // namespace cinn::llvm_backend
