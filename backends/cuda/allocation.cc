#include "backends/cuda/allocation.h"

#include "cinn/runtime/device.h"

namespace cinn::cuda_backend {
namespace {

// As the deleter of a tensor's memory, it can be found from the tensor by its type.
struct Owner {
  std::unique_ptr<Allocation> allocation;
  void operator()(void* /*data*/) { allocation.reset(); }
};

}  // namespace

Allocation::Allocation(CUcontext context, DevicePool& pool, CUdeviceptr address, int64_t bytes,
                       CUstream stream, std::shared_ptr<const Event> written)
    : context_(context),
      pool_(pool),
      address_(address),
      bytes_(bytes),
      written_(std::move(written)),
      is_ready_on_legacy_(IsLegacy(stream)) {}

Allocation::~Allocation() {
  ReleaseInContext(context_, [&] {
    if (is_untracked_) {
      pool_.SetAside(address_, bytes_);
    } else if (is_ready_on_legacy_) {
      DevicePool::Free(address_, nullptr);
    } else {
      pool_.FreeAfter(address_, *written_);
    }
  });
}

std::shared_ptr<void> Allocation::ToMemory(std::unique_ptr<Allocation> allocation) {
  void* data = AsPointer(allocation->address_);
  return {data, Owner{std::move(allocation)}};
}

Allocation* Allocation::Of(const Tensor& tensor) {
  const Owner* owner = std::get_deleter<Owner>(TensorInternals::Memory(tensor));
  return owner != nullptr ? owner->allocation.get() : nullptr;
}

void Allocation::Precede(CUstream stream) {
  if (IsLegacy(stream) && is_ready_on_legacy_) return;
  written_->Precede(stream);
  if (IsLegacy(stream)) is_ready_on_legacy_ = true;
}

}  // namespace cinn::cuda_backend
