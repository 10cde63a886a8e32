#include "backends/cuda/device_pool.h"

#include <algorithm>

namespace cinn::cuda_backend {
namespace {

// Whenever the host waits for the device, the driver returns the pool's idle memory beyond this.
constexpr uint64_t kMaxReservedBytes = uint64_t{2} << 30;

constexpr int64_t kMaxSetAsideBytes = int64_t{256} << 20;
constexpr size_t kMaxSetAsideBlocks = 256;

}  // namespace

DevicePool::DevicePool(int ordinal) {
  const CUmemPoolProps properties{.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                  .locationType = CU_MEM_LOCATION_TYPE_DEVICE,
                                  .locationId = ordinal};
  CINN_CUDA_CALL(cuMemPoolCreate, &pool_, &properties);
  uint64_t threshold = kMaxReservedBytes;
  CINN_CUDA_CALL(cuMemPoolSetAttribute, pool_, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold);
  CINN_CUDA_CALL(cuStreamCreate, &release_stream_, CU_STREAM_NON_BLOCKING);
}

std::optional<CUdeviceptr> DevicePool::TryAllocate(int64_t bytes, CUstream stream) {
  CUdeviceptr address = 0;
  // An empty tensor gets an address too, so that nothing else has to treat it apart.
  const CUresult result =
      GetDriver().cuMemAllocFromPoolAsync(&address, std::max<int64_t>(bytes, 1), pool_, stream);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return std::nullopt;
  CheckStatus(result, "cuMemAllocFromPoolAsync");
  return address;
}

void DevicePool::Free(CUdeviceptr address, CUstream stream) {
  CINN_CUDA_CALL(cuMemFreeAsync, address, stream);
}

void DevicePool::FreeAfter(CUdeviceptr address, const Event& event) {
  event.Precede(release_stream_);
  Free(address, release_stream_);
}

void DevicePool::SetAside(CUdeviceptr address, int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  set_aside_.push_back(address);
  set_aside_bytes_ += bytes;
}

void DevicePool::FreeSetAsideIfMuch() {
  {
    const std::scoped_lock lock(mutex_);
    if (set_aside_bytes_ <= kMaxSetAsideBytes && set_aside_.size() <= kMaxSetAsideBlocks) return;
  }
  FreeSetAside();
}

void DevicePool::FreeSetAside() {
  std::vector<CUdeviceptr> blocks;
  {
    const std::scoped_lock lock(mutex_);
    blocks.swap(set_aside_);
    set_aside_bytes_ = 0;
  }
  if (blocks.empty()) return;
  CINN_CUDA_CALL(cuCtxSynchronize);
  for (const CUdeviceptr address : blocks) Free(address, release_stream_);
}

}  // namespace cinn::cuda_backend
