#pragma once

namespace cinn {

class Backend;

// Compiles with NVRTC for one GPU. Throws TargetUnavailable, saying which, if there is no driver or
// no such device.
const Backend& CudaBackend(int device);

// As CudaBackend, but if the driver cannot start it assumes an H100, and can only list code.
const Backend& CudaListingBackend(int device);

// Throws TargetUnavailable unless the driver, the device and NVRTC all work. Creates no context.
void CheckCudaWorks(int device);

}  // namespace cinn
