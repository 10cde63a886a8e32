// The memory of a tensor that cinn made on a device, and the streams that its reuse must wait for.
#pragma once

#include <atomic>
#include <memory>

#include "backends/cuda/device_pool.h"
#include "cinn/runtime/tensor.h"

namespace cinn::cuda_backend {

// CUDA spells the legacy default stream as 0 and as 1. It alone is sure to exist at any later time.
inline bool IsLegacy(CUstream stream) { return reinterpret_cast<uintptr_t>(stream) <= 1; }

inline CUdeviceptr AddressOf(const Tensor& tensor) {
  return reinterpret_cast<CUdeviceptr>(tensor.data());
}

inline void* AsPointer(CUdeviceptr address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

class Allocation {
 public:
  // Takes over a block that is written on `stream` before `written`.
  Allocation(CUcontext context, DevicePool& pool, CUdeviceptr address, int64_t bytes,
             CUstream stream, std::shared_ptr<const Event> written);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  // The memory as a Tensor holds it, and back. Null if another library allocated the tensor.
  static std::shared_ptr<void> ToMemory(std::unique_ptr<Allocation> allocation);
  static Allocation* Of(const Tensor& tensor);

  // Makes later work on `stream` wait for the elements. Only on the legacy stream does reuse of the
  // memory wait for that work in turn; on another, keep the tensor alive or call MarkUntracked.
  void Precede(CUstream stream);

  // Says that streams which cinn cannot follow may use the memory.
  void MarkUntracked() { is_untracked_ = true; }

 private:
  CUcontext context_;
  DevicePool& pool_;
  CUdeviceptr address_;
  int64_t bytes_;
  std::shared_ptr<const Event> written_;
  std::atomic<bool> is_ready_on_legacy_;
  std::atomic<bool> is_untracked_ = false;
};

}  // namespace cinn::cuda_backend
