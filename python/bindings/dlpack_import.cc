#include "python/bindings/dlpack_import.h"

#include "python/bindings/dlpack.h"
#include "python/bindings/gil.h"

namespace cinn::python {
namespace {

namespace py = pybind11;
using py::literals::operator""_a;

// Calls one of the producer's methods, and adds the argument's name to its error.
template <typename Call>
auto AskProducer(const Argument& argument, Call call) {
  try {
    return call();
  } catch (py::error_already_set& error) {
    if (!error.matches(PyExc_Exception) || error.matches(PyExc_MemoryError)) throw;
    const std::string reason = py::str(error.value());
    const std::string message = Cat(argument.Label(), " cannot be read through DLPack: ", reason);
    py::raise_from(error, PyExc_TypeError, message.c_str());
    throw py::error_already_set();
  }
}

DLDevice DeviceOf(py::handle value, const Argument& argument) {
  return AskProducer(argument, [&] {
    const py::tuple device = value.attr("__dlpack_device__")();
    return DLDevice{py::int_(device[0]), py::int_(device[1])};
  });
}

bool IsGpu(DLDevice device) {
  return device.device_type == kDLCUDA || device.device_type == kDLCUDAManaged;
}

void CheckIsOn(DLDevice device, const Target& target, const Argument& argument) {
  const bool is_host = device.device_type == kDLCPU || device.device_type == kDLCUDAHost;
  if (target.is_cuda() ? IsGpu(device) && device.device_id == target.device : is_host) return;
  std::string place = Cat("a device of DLPack type ", device.device_type);
  if (is_host) place = ToString(HostTarget());
  if (IsGpu(device)) place = ToString(CudaTarget(device.device_id));
  throw InvalidArgument(
      Cat(argument.Label(), " is on ", place, ", but is needed on ", ToString(target)));
}

// A name that is looked up in every call. It is never freed.
py::handle Interned(const char* name) { return PyUnicode_InternFromString(name); }

// PyTorch may negate a view lazily, and then exports its elements without the sign.
bool IsLazilyNegated(py::handle value) {
  static const py::handle name = Interned("is_neg");
  const py::object is_negated = py::getattr(value, name, py::none());
  return !is_negated.is_none() && is_negated().is(py::bool_(true));
}

bool NeedsGradient(py::handle value) {
  static const py::handle name = Interned("requires_grad");
  return py::getattr(value, name, py::none()).is(py::bool_(true));
}

py::object RequestCapsule(py::handle value, const py::object& stream) {
  const py::object method = value.attr("__dlpack__");
  try {
    return method("stream"_a = stream, "max_version"_a = py::make_tuple(DLPACK_MAJOR_VERSION, 0));
  } catch (const py::error_already_set& error) {
    // The protocol's way to detect a producer that predates versions.
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return method("stream"_a = stream);
}

py::object CapsuleOf(py::handle value, const py::object& stream, const Argument& argument) {
  if (PyCapsule_CheckExact(value.ptr())) return py::reinterpret_borrow<py::object>(value);
  if (IsLazilyNegated(value)) {
    throw py::type_error(Cat(argument.Label(), " has its negative bit set; use resolve_neg()"));
  }
  return AskProducer(argument, [&] { return RequestCapsule(value, stream); });
}

template <typename Managed>
std::shared_ptr<Managed> Own(Managed* managed) {
  return {managed, [](Managed* self) {
            // By the protocol, a deleter takes the GIL itself if it needs it.
            if (self->deleter != nullptr) CallTakingGil([&] { self->deleter(self); });
          }};
}

// Null if the capsule holds no `Managed`.
template <typename Managed>
std::shared_ptr<Managed> TakeFrom(const py::object& capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), Managed::kCapsuleName) == 0) return nullptr;
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), Managed::kCapsuleName));
  PyCapsule_SetName(capsule.ptr(), Managed::kUsedCapsuleName);
  return Own(managed);
}

std::shared_ptr<const DLTensor> Take(py::handle value, const py::object& stream,
                                     const Argument& argument) {
  const py::object capsule = CapsuleOf(value, stream, argument);
  if (const auto legacy = TakeFrom<DLManagedTensor>(capsule)) return {legacy, &legacy->dl_tensor};
  const auto versioned = TakeFrom<DLManagedTensorVersioned>(capsule);
  if (versioned == nullptr) {
    throw py::type_error(Cat(argument.Label(), " gives no unused DLPack capsule"));
  }
  if (versioned->version.major != DLPACK_MAJOR_VERSION) {
    throw py::type_error(Cat(argument.Label(), " uses DLPack ", versioned->version.major,
                             ", and cinn reads version ", DLPACK_MAJOR_VERSION));
  }
  return {versioned, &versioned->dl_tensor};
}

// DLPack forbids 0, and calls the legacy default stream 1.
uintptr_t NumberOf(Stream stream) {
  return std::max<uintptr_t>(reinterpret_cast<uintptr_t>(stream.handle), 1);
}

const DLPackExchangeAPI* ExchangeApiOf(py::handle value) {
  static const py::handle name = Interned("__dlpack_c_exchange_api__");
  const py::object capsule = py::getattr(py::type::handle_of(value), name, py::none());
  if (PyCapsule_IsValid(capsule.ptr(), DLPackExchangeAPI::kCapsuleName) == 0) return nullptr;
  const auto* api = static_cast<const DLPackExchangeAPI*>(
      PyCapsule_GetPointer(capsule.ptr(), DLPackExchangeAPI::kCapsuleName));
  return api->version.major == DLPACK_MAJOR_VERSION ? api : nullptr;
}

// Takes a GPU's tensor without running Python code, which would take longer than the rest of a
// call. This way orders no streams and explains no refusal, so it gives null if either is needed.
std::shared_ptr<const DLTensor> TakeIfOnStream(py::handle value, Stream stream) {
  const DLPackExchangeAPI* api = ExchangeApiOf(value);
  if (api == nullptr || NeedsGradient(value) || IsLazilyNegated(value)) return nullptr;
  DLManagedTensorVersioned* exported = nullptr;
  if (api->managed_tensor_from_py_object_no_sync(value.ptr(), &exported) != 0) {
    PyErr_Clear();
    return nullptr;
  }
  const auto managed = Own(exported);
  const DLDevice device = managed->dl_tensor.device;
  if (!IsGpu(device)) return nullptr;
  Stream current;
  if (api->current_work_stream(device.device_type, device.device_id, &current.handle) != 0) {
    PyErr_Clear();
    return nullptr;
  }
  if (NumberOf(current) != NumberOf(stream)) return nullptr;
  return {managed, &managed->dl_tensor};
}

// Makes `stream` wait for the elements. Null if `value` is not a DLPack tensor on a GPU.
std::shared_ptr<const DLTensor> TakeFromGpu(py::handle value, const Argument& argument,
                                            const Target& target, Stream stream) {
  if (auto tensor = TakeIfOnStream(value, stream)) return tensor;
  if (!SupportsDlpack(value)) return nullptr;
  const DLDevice device = DeviceOf(value, argument);
  if (!IsGpu(device)) return nullptr;
  // Before the producer is given a stream of another device.
  CheckIsOn(device, target, argument);
  return Take(value, py::int_(NumberOf(stream)), argument);
}

std::optional<DType> FromDlpack(DLDataType type) {
  for (int code = 0; code <= static_cast<int>(kFloat64); ++code) {
    if (ToDlpack(static_cast<DType>(code)) == type) return static_cast<DType>(code);
  }
  return std::nullopt;
}

Shape CheckedShape(const DLTensor& tensor, const Argument& argument) {
  if (tensor.ndim < 0 || (tensor.ndim > 0 && tensor.shape == nullptr)) {
    throw InvalidArgument(Cat(argument.Label(), " is a DLPack tensor without a shape"));
  }
  Shape shape(tensor.shape, tensor.shape + tensor.ndim);
  const std::optional<DType> dtype = FromDlpack(tensor.dtype);
  if (!dtype) {
    throw argument.Mismatch(Cat("DLPack type ", int{tensor.dtype.code}, " of ",
                                tensor.dtype.bits * tensor.dtype.lanes, " bits "),
                            shape);
  }
  if (!argument.Accepts(*dtype) || !ShapeProblem(shape).empty() || !argument.Accepts(shape)) {
    throw argument.Mismatch(Name(*dtype), shape);
  }
  return shape;
}

bool IsContiguous(const Shape& shape, const int64_t* strides) {
  if (strides == nullptr || NumElements(shape) == 0) return true;
  int64_t expected = 1;
  for (auto axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

StridedElements ElementsOf(const std::shared_ptr<const DLTensor>& tensor, const Argument& argument,
                           const Target& target) {
  CheckIsOn(tensor->device, target, argument);
  StridedElements elements{.shape = CheckedShape(*tensor, argument)};
  if (tensor->data == nullptr && argument.type.num_elements() > 0) {
    throw InvalidArgument(Cat(argument.Label(), " has a null data pointer"));
  }
  elements.data = {tensor, static_cast<std::byte*>(tensor->data) + tensor->byte_offset};
  if (!IsContiguous(elements.shape, tensor->strides)) {
    elements.strides.assign(tensor->strides, tensor->strides + tensor->ndim);
  }
  return elements;
}

}  // namespace

bool SupportsDlpack(py::handle value) {
  return py::hasattr(value, "__dlpack__") && py::hasattr(value, "__dlpack_device__");
}

StridedElements ImportFromHost(py::handle value, const Argument& argument) {
  if (!PyCapsule_CheckExact(value.ptr()))
    CheckIsOn(DeviceOf(value, argument), HostTarget(), argument);
  return ElementsOf(Take(value, py::none(), argument), argument, HostTarget());
}

std::optional<Tensor> ImportFromGpu(py::handle value, const Argument& argument,
                                    const Target& target, Stream stream) {
  const std::shared_ptr<const DLTensor> tensor = TakeFromGpu(value, argument, target, stream);
  if (tensor == nullptr) return std::nullopt;
  StridedElements elements = ElementsOf(tensor, argument, target);
  if (!elements.strides.empty()) {
    throw InvalidArgument(Cat(argument.Label(), " is on the GPU and not contiguous: it has shape ",
                              ToString(elements.shape), " and strides ", ToString(elements.strides),
                              "; pass a contiguous copy"));
  }
  return Tensor(argument.type, std::move(elements.data), target);
}

}  // namespace cinn::python
