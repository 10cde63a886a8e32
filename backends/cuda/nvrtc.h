// The part of NVRTC that the backend calls, and where the library is found. Names and values are
// those of nvrtc.h.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace cinn::cuda_backend {

using nvrtcResult = int;
using nvrtcProgram = struct nvrtcProgramState*;

inline constexpr nvrtcResult NVRTC_SUCCESS = 0;
inline constexpr nvrtcResult NVRTC_ERROR_OUT_OF_MEMORY = 1;
inline constexpr nvrtcResult NVRTC_ERROR_INVALID_OPTION = 5;
inline constexpr nvrtcResult NVRTC_ERROR_BUILTIN_OPERATION_FAILURE = 7;

// Calls X(symbol, parameters...) for each entry point that returns an nvrtcResult.
#define CINN_NVRTC_FUNCTIONS(X)                                                             \
  X(nvrtcVersion, int* major, int* minor)                                                   \
  X(nvrtcCreateProgram, nvrtcProgram* program, const char* source, const char* name,        \
    int num_headers, const char* const* headers, const char* const* header_names)           \
  X(nvrtcDestroyProgram, nvrtcProgram* program)                                             \
  X(nvrtcCompileProgram, nvrtcProgram program, int num_options, const char* const* options) \
  X(nvrtcGetProgramLogSize, nvrtcProgram program, size_t* size)                             \
  X(nvrtcGetProgramLog, nvrtcProgram program, char* log)                                    \
  X(nvrtcGetPTXSize, nvrtcProgram program, size_t* size)                                    \
  X(nvrtcGetPTX, nvrtcProgram program, char* ptx)                                           \
  X(nvrtcGetCUBINSize, nvrtcProgram program, size_t* size)                                  \
  X(nvrtcGetCUBIN, nvrtcProgram program, char* cubin)

struct Nvrtc {
#define CINN_DECLARE_FUNCTION(symbol, ...) nvrtcResult (*symbol)(__VA_ARGS__);
  CINN_NVRTC_FUNCTIONS(CINN_DECLARE_FUNCTION)
#undef CINN_DECLARE_FUNCTION
  const char* (*nvrtcGetErrorString)(nvrtcResult result);

  int major;
  int minor;
};

// The library that CINN_NVRTC names, or else the newest whose cubins a driver for CUDA
// `driver_major` can load. Throws TargetUnavailable if there is none. A failure is not remembered.
const Nvrtc& GetNvrtc(int driver_major);

// Folders to search before the loader's and the toolkit's.
void SetNvrtcFolders(std::vector<std::string> folders);

}  // namespace cinn::cuda_backend
