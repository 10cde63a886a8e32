// Marks tensors that nothing will write to again, so that programs can share them as constants.
#pragma once

#include "cinn/runtime/device.h"

namespace cinn {

struct FrozenMemory {
  std::shared_ptr<void> memory;

  void operator()(void* /*data*/) { memory.reset(); }
};

// The caller holds the only handle that can write to the elements, and gives it up.
inline Tensor Freeze(const Tensor& tensor) {
  return {tensor.type(), {tensor.data(), FrozenMemory{TensorInternals::Memory(tensor)}}};
}

inline bool IsFrozen(const std::shared_ptr<void>& memory) {
  return std::get_deleter<FrozenMemory>(memory) != nullptr;
}

}  // namespace cinn
