#include "backends/cuda/context.h"

namespace cinn::cuda_backend {

CUcontext RetainPrimaryContext(int ordinal) {
  CUdevice device = 0;
  CINN_CUDA_CALL(cuDeviceGet, &device, ordinal);
  CUcontext context = nullptr;
  CINN_CUDA_CALL(cuDevicePrimaryCtxRetain, &context, device);
  return context;
}

ContextScope::ContextScope(CUcontext context) : driver_(GetDriver()) {
  CINN_CUDA_CALL(cuCtxPushCurrent_v2, context);
}

ContextScope::~ContextScope() {
  // After a push, this fails only once the driver has shut down.
  CUcontext popped = nullptr;
  driver_.cuCtxPopCurrent_v2(&popped);
}

}  // namespace cinn::cuda_backend
