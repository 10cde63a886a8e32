// CUDA streams, which Python libraries pass to each other as integers.
#pragma once

#include <cstdint>
#include <string_view>

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/runtime/stream.h"

namespace cinn::python {

// 0 and 1 are the legacy default stream, and 2 is the thread's. Any other stream is an address, and
// none lies in the first page: a small number is more likely the index of a stream or a device.
inline Stream ToStream(int64_t handle, std::string_view function) {
  constexpr int64_t kPerThreadStream = 2;
  constexpr int64_t kLowestAddress = 4096;
  if (handle < 0 || (handle > kPerThreadStream && handle < kLowestAddress)) {
    throw InvalidArgument(Cat(function, ": 'stream' must be a CUDA stream's handle, got ", handle));
  }
  return {reinterpret_cast<void*>(handle)};  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace cinn::python
