// The part of the CUDA driver API that the backend calls. It is declared here, and the library is
// opened at run time, so that building needs no toolkit. Names and values are those of cuda.h.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace cinn::cuda_backend {

using CUresult = int;
using CUdevice = int;
using CUdeviceptr = unsigned long long;
using CUcontext = struct CUctx_st*;
using CUevent = struct CUevent_st*;
using CUfunction = struct CUfunc_st*;
using CUmemoryPool = struct CUmemPoolHandle_st*;
using CUmodule = struct CUmod_st*;
using CUstream = struct CUstream_st*;

inline constexpr CUresult CUDA_SUCCESS = 0;
inline constexpr CUresult CUDA_ERROR_OUT_OF_MEMORY = 2;
inline constexpr CUresult CUDA_ERROR_NOT_INITIALIZED = 3;
inline constexpr CUresult CUDA_ERROR_STUB_LIBRARY = 34;
inline constexpr CUresult CUDA_ERROR_NO_DEVICE = 100;
inline constexpr CUresult CUDA_ERROR_NOT_READY = 600;

inline constexpr int CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1;
inline constexpr int CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5;
inline constexpr int CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8;
inline constexpr int CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16;
inline constexpr int CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39;
inline constexpr int CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75;
inline constexpr int CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76;
inline constexpr int CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED = 115;

inline constexpr unsigned CU_EVENT_DEFAULT = 0;
inline constexpr unsigned CU_EVENT_DISABLE_TIMING = 2;
inline constexpr unsigned CU_STREAM_NON_BLOCKING = 1;
inline constexpr int CU_MEM_ALLOCATION_TYPE_PINNED = 1;
inline constexpr int CU_MEM_LOCATION_TYPE_DEVICE = 1;
inline constexpr int CU_MEMPOOL_ATTR_RELEASE_THRESHOLD = 4;  // Its value is a uint64_t.

struct CUmemPoolProps {
  int allocType;
  int handleTypes;
  int locationType;
  int locationId;
  void* win32SecurityAttributes;
  std::array<unsigned char, 64> reserved;
};

// Calls X(symbol, parameters...) for each entry point. All return a CUresult. Besides created
// streams, a CUstream may be 0 or 1 (the legacy default stream) or 2 (the thread's default stream).
#define CINN_CUDA_DRIVER_FUNCTIONS(X)                                                       \
  X(cuInit, unsigned flags)                                                                 \
  X(cuDriverGetVersion, int* version)                                                       \
  X(cuGetErrorName, CUresult error, const char** name)                                      \
  X(cuGetErrorString, CUresult error, const char** description)                             \
  X(cuDeviceGetCount, int* count)                                                           \
  X(cuDeviceGet, CUdevice* device, int ordinal)                                             \
  X(cuDeviceGetAttribute, int* value, int attribute, CUdevice device)                       \
  X(cuDevicePrimaryCtxRetain, CUcontext* context, CUdevice device)                          \
  X(cuCtxPushCurrent_v2, CUcontext context)                                                 \
  X(cuCtxPopCurrent_v2, CUcontext* context)                                                 \
  X(cuCtxSynchronize, void)                                                                 \
  X(cuModuleLoadData, CUmodule* module, const void* image)                                  \
  X(cuModuleGetFunction, CUfunction* function, CUmodule module, const char* name)           \
  X(cuModuleUnload, CUmodule module)                                                        \
  X(cuLaunchKernel, CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, \
    unsigned block_x, unsigned block_y, unsigned block_z, unsigned dynamic_shared_bytes,    \
    CUstream stream, void** parameters, void** extra)                                       \
  X(cuMemPoolCreate, CUmemoryPool* pool, const CUmemPoolProps* properties)                  \
  X(cuMemPoolSetAttribute, CUmemoryPool pool, int attribute, void* value)                   \
  X(cuMemAllocFromPoolAsync, CUdeviceptr* address, size_t bytes, CUmemoryPool pool,         \
    CUstream stream)                                                                        \
  X(cuMemFreeAsync, CUdeviceptr address, CUstream stream)                                   \
  X(cuMemcpyHtoDAsync_v2, CUdeviceptr to, const void* from, size_t bytes, CUstream stream)  \
  X(cuMemcpyDtoHAsync_v2, void* to, CUdeviceptr from, size_t bytes, CUstream stream)        \
  X(cuMemcpyDtoDAsync_v2, CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)  \
  X(cuStreamCreate, CUstream* stream, unsigned flags)                                       \
  X(cuStreamWaitEvent, CUstream stream, CUevent event, unsigned flags)                      \
  X(cuStreamSynchronize, CUstream stream)                                                   \
  X(cuEventCreate, CUevent* event, unsigned flags)                                          \
  X(cuEventRecord, CUevent event, CUstream stream)                                          \
  X(cuEventQuery, CUevent event)                                                            \
  X(cuEventSynchronize, CUevent event)                                                      \
  X(cuEventElapsedTime, float* milliseconds, CUevent start, CUevent end)                    \
  X(cuEventDestroy_v2, CUevent event)

struct Driver {
#define CINN_DECLARE_FUNCTION(symbol, ...) CUresult (*symbol)(__VA_ARGS__);
  CINN_CUDA_DRIVER_FUNCTIONS(CINN_DECLARE_FUNCTION)
#undef CINN_DECLARE_FUNCTION

  // Null in NVIDIA's driver. The tests' emulator cannot run a cubin, so it exports this to be given
  // a module's CUDA source. The same thread then calls cuModuleLoadData.
  void (*cinnEmulatorSetNextSource)(const char* source);
};

// The initialised driver: libcuda.so.1, or the library that CINN_CUDA_DRIVER names. Throws
// TargetUnavailable if there is no driver or no device, or in a process forked after it succeeded.
// A failure is not remembered.
const Driver& GetDriver();

// Throws OutOfMemory or Error, naming `function`, unless `result` is success.
void CheckStatus(CUresult result, const char* function);

#define CINN_CUDA_CALL(function, ...) CheckStatus(GetDriver().function(__VA_ARGS__), #function)

}  // namespace cinn::cuda_backend
