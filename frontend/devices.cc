#include "cinn/frontend/devices.h"

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/frontend/backends.h"
#include "cinn/runtime/device.h"

namespace cinn {

bool IsAvailable(const Target& target) {
  try {
    CheckTargetWorks(target);
    return true;
  } catch (const Error&) {
    return false;
  }
}

Tensor CopyTo(const Tensor& tensor, const Target& target) {
  if (tensor.data() == nullptr && tensor.type().num_elements() > 0) {
    throw InvalidArgument(Cat("CopyTo: ", tensor.type(), " has a null data pointer"));
  }
  const Target& source = tensor.target();
  if (!target.is_cuda()) {
    if (!source.is_cuda()) return tensor.Clone();
    Tensor copy(tensor.type());
    DeviceFor(source).Copy(tensor, copy);
    return copy;
  }
  // One GPU may have no access to the other's memory.
  const bool is_between_gpus = source.is_cuda() && source.device != target.device;
  return DeviceFor(target).CopyOf(is_between_gpus ? CopyTo(tensor, HostTarget()) : tensor);
}

}  // namespace cinn
