// Moves tensors to and from one GPU, and queues calls on it.
#pragma once

#include "backends/cuda/device_pool.h"
#include "backends/cuda/queued_calls.h"
#include "cinn/runtime/device.h"

namespace cinn::cuda_backend {

class CudaDevice final : public Device {
 public:
  // Creates the device's context at the first call. Throws TargetUnavailable as QueryGpu does.
  static CudaDevice& Get(int ordinal);

  CUcontext context() const { return context_; }

  Target target() const override { return CudaTarget(ordinal_); }
  Tensor Allocate(const TensorType& type) override;
  void Copy(const Tensor& from, const Tensor& to) override;
  void Share(const Tensor& tensor, std::optional<Stream> stream) override;
  std::vector<Tensor> Run(const ExecutionPlan& plan, const std::vector<Tensor>& inputs,
                          Stream stream) override;
  std::unique_ptr<Stopwatch> MakeStopwatch() override;

 private:
  class Call;

  // This and the methods below need the context to be current.
  CudaDevice(int ordinal, CUcontext context)
      : ordinal_(ordinal), context_(context), pool_(ordinal) {}

  CUdeviceptr AllocateBlock(int64_t bytes, CUstream stream);
  Tensor AllocateTensor(const TensorType& type, CUstream stream,
                        std::shared_ptr<const Event> written);

  int ordinal_;
  CUcontext context_;
  DevicePool pool_;
  QueuedCalls queued_;
};

}  // namespace cinn::cuda_backend
