/// @file
/// Which targets can run, and moving tensors between them.
#pragma once

#include "cinn/common/target.h"
#include "cinn/runtime/tensor.h"

namespace cinn {

/// True if `Compile` can use the target. If not, `Compile` throws an error that says why. Asking
/// about a GPU starts the CUDA driver, which a process forked later cannot use.
bool IsAvailable(const Target& target);

/// A new tensor on `target` with the same elements. It waits for a result of `Executable::Run`, and
/// returns when the copy is done.
/// @throws TargetUnavailable if a GPU is involved and cannot be used.
/// @throws InvalidArgument if there are elements and the data pointer is null.
Tensor CopyTo(const Tensor& tensor, const Target& target);

}  // namespace cinn
