/// @file
/// A queue of work on a GPU.
#pragma once

namespace cinn {

/// A `cudaStream_t` or `CUstream` that the caller owns. cinn uses it only during the call that it
/// is passed to. The default is CUDA's legacy default stream.
struct Stream {
  void* handle = nullptr;
};

}  // namespace cinn
