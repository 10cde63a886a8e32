// One device's memory, from a stream-ordered pool of the driver's that no other library uses.
#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "backends/cuda/event.h"

namespace cinn::cuda_backend {

// The context must be current. Methods may be called from several threads at once.
class DevicePool {
 public:
  explicit DevicePool(int ordinal);

  // Aligned to 256 bytes, and usable by later work on `stream`. Empty if the device is full.
  std::optional<CUdeviceptr> TryAllocate(int64_t bytes, CUstream stream);

  // For memory whose last use is queued on `stream`.
  static void Free(CUdeviceptr address, CUstream stream);

  // For memory whose last use comes before `event`.
  void FreeAfter(CUdeviceptr address, const Event& event);

  // For memory that unknown streams may still use. Only waiting for the whole device shows that
  // they are done, so such blocks are set aside, and many share one wait.
  void SetAside(CUdeviceptr address, int64_t bytes);
  void FreeSetAsideIfMuch();
  void FreeSetAside();

 private:
  CUmemoryPool pool_ = nullptr;
  // Waits in FreeAfter, so that none of the callers' streams has to.
  CUstream release_stream_ = nullptr;

  std::mutex mutex_;
  std::vector<CUdeviceptr> set_aside_;
  int64_t set_aside_bytes_ = 0;
};

}  // namespace cinn::cuda_backend
