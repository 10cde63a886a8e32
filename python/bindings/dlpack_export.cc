#include "python/bindings/dlpack_export.h"

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/frontend/backends.h"
#include "cinn/frontend/devices.h"
#include "cinn/runtime/device.h"
#include "python/bindings/dlpack.h"
#include "python/bindings/gil.h"
#include "python/bindings/streams.h"

namespace cinn::python {
namespace {

namespace py = pybind11;

// The consumer's way to say that it does its own waiting.
constexpr int64_t kNoStream = -1;

// Holds no Python object, so that any thread may delete it.
template <typename Managed>
struct Export {
  Tensor tensor;
  Shape shape;
  std::vector<int64_t> strides;
  Managed managed;
};

std::vector<int64_t> ContiguousStrides(const Shape& shape) {
  std::vector<int64_t> strides(shape.size(), 1);
  for (auto axis = std::ssize(shape) - 1; axis > 0; --axis) {
    strides[axis - 1] = strides[axis] * std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

template <typename Managed>
void DeleteUnlessTaken(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, Managed::kCapsuleName) == 0) return;
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::kCapsuleName));
  managed->deleter(managed);
}

// `header` has the fields that only one kind of `Managed` has.
template <typename Managed>
py::capsule MakeCapsule(const Tensor& tensor, Managed header) {
  auto held = std::make_unique<Export<Managed>>(
      Export<Managed>{tensor, tensor.shape(), ContiguousStrides(tensor.shape()), header});
  const auto [device_type, device_id] = DlpackDevice(tensor);
  held->managed.dl_tensor = {
      .data = tensor.data(),
      .device = {static_cast<int32_t>(device_type), static_cast<int32_t>(device_id)},
      .ndim = tensor.type().rank(),
      .dtype = ToDlpack(tensor.dtype()),
      .shape = held->shape.data(),
      .strides = held->strides.data(),
  };
  held->managed.manager_ctx = held.get();
  held->managed.deleter = [](Managed* self) {
    delete static_cast<Export<Managed>*>(self->manager_ctx);
  };
  py::capsule capsule(&held->managed, Managed::kCapsuleName, DeleteUnlessTaken<Managed>);
  std::ignore = held.release();
  return capsule;
}

Target Destination(const Tensor& tensor, std::optional<IntPair> device) {
  if (!device || device == DlpackDevice(tensor)) return tensor.target();
  if (device->first == kDLCPU) return HostTarget();
  throw py::buffer_error(Cat("__dlpack__: a tensor on ", ToString(tensor.target()),
                             " cannot be exported to DLPack device (", device->first, ", ",
                             device->second, ")"));
}

}  // namespace

IntPair DlpackDevice(const Tensor& tensor) {
  return {tensor.target().is_cuda() ? kDLCUDA : kDLCPU, tensor.target().device};
}

py::capsule ExportDlpack(const Tensor& tensor, std::optional<int64_t> stream,
                         std::optional<IntPair> max_version, std::optional<IntPair> dl_device,
                         std::optional<bool> copy) {
  const Target destination = Destination(tensor, dl_device);
  const bool is_copied = copy.value_or(false) || destination != tensor.target();
  if (is_copied && !copy.value_or(true)) {
    throw py::buffer_error("__dlpack__: exporting to the host needs a copy, but 'copy' is False");
  }
  std::optional<Stream> consumer;
  if (stream != kNoStream) consumer = ToStream(stream.value_or(0), "__dlpack__");

  const Tensor exported = [&] {
    const ReleasedGil released;
    Tensor result = is_copied ? CopyTo(tensor, destination) : tensor;
    if (destination.is_cuda()) DeviceFor(destination).Share(result, consumer);
    return result;
  }();
  if (!max_version || max_version->first < DLPACK_MAJOR_VERSION) {
    return MakeCapsule(exported, DLManagedTensor{});
  }
  return MakeCapsule(
      exported, DLManagedTensorVersioned{.version = {DLPACK_MAJOR_VERSION, 0},
                                         .flags = is_copied ? DLPACK_FLAG_BITMASK_IS_COPIED : 0});
}

}  // namespace cinn::python
