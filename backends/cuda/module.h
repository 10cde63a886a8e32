// Compiled CUDA code on a GPU, and the kernels in it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>

#include "backends/cuda/driver.h"
#include "backends/cuda/gpu.h"
#include "cinn/runtime/stream.h"

namespace cinn::cuda_backend {

// A one-dimensional launch. It gets fewer blocks if the device has a lower limit, so a kernel must
// stride over them by gridDim.x.
struct Grid {
  int64_t blocks;
  int threads;
};

// Keeps its module loaded. Launching needs the device's context to be current, as it is in
// Launcher::Launch.
class Kernel {
 public:
  // An integer or a bool arrives as a long long, and all else as it is. A struct holds no pointer.
  template <typename... Arguments>
  void Launch(Grid grid, Stream stream, Arguments... arguments) const {
    [&](auto... values) {
      std::array<void*, sizeof...(values)> addresses = {static_cast<void*>(&values)...};
      LaunchWithAddresses(grid, stream, addresses.data());
    }(static_cast<Passed<Arguments>>(arguments)...);
  }

  // Takes the address of each argument.
  void LaunchWithAddresses(Grid grid, Stream stream, void** addresses) const;

 private:
  friend class Module;

  template <typename T>
  using Passed = std::conditional_t<std::is_integral_v<T>, int64_t, T>;

  std::shared_ptr<CUmod_st> module_;
  CUfunction function_ = nullptr;
  int max_blocks_ = 0;
};

class Module {
 public:
  // Compiles CUDA C++ that includes no header, unless it did so recently, and loads it.
  Module(const std::string& source, const Gpu& gpu);

  // The kernel that is declared as `extern "C" __global__ void name(...)`.
  Kernel Find(const std::string& name) const;

 private:
  CUcontext context_;
  int max_blocks_;
  std::shared_ptr<CUmod_st> module_;
};

}  // namespace cinn::cuda_backend
