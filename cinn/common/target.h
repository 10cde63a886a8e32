/// @file
/// Where a program runs.
#pragma once

#include <cstdint>
#include <string>

namespace cinn {

/// A kind of processor. Creating one never fails; compiling for one that is absent does.
struct Target {
  enum class OS : uint8_t { kUnknown, kLinux, kWindows };
  enum class Arch : uint8_t { kUnknown, kX86, kARM, kNVGPU };
  enum class Bit : uint8_t { kUnknown, k32, k64 };

  OS os = OS::kUnknown;
  Arch arch = Arch::kUnknown;
  Bit bits = Bit::kUnknown;
  /// Which GPU, as CUDA numbers them. 0 for the host.
  int device = 0;

  bool is_cuda() const { return arch == Arch::kNVGPU; }
  bool defined() const {
    return os != OS::kUnknown && arch != Arch::kUnknown && bits != Bit::kUnknown;
  }
  bool operator==(const Target&) const = default;
};

/// The processor that this process runs on.
constexpr Target HostTarget() {
#if defined(__aarch64__)
  return {Target::OS::kLinux, Target::Arch::kARM, Target::Bit::k64};
#else
  return {Target::OS::kLinux, Target::Arch::kX86, Target::Bit::k64};
#endif
}

/// An NVIDIA GPU.
constexpr Target CudaTarget(int device = 0) {
  return {Target::OS::kLinux, Target::Arch::kNVGPU, Target::Bit::k64, device};
}

/// "host", or the GPU as in "cuda:0".
std::string ToString(const Target& target);

}  // namespace cinn
