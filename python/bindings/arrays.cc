#include "python/bindings/arrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <cstring>

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/frontend/backends.h"
#include "cinn/runtime/device.h"
#include "cinn/runtime/frozen.h"
#include "cinn/runtime/memory_pool.h"
#include "python/bindings/dlpack_import.h"
#include "python/bindings/gil.h"

namespace cinn::python {
namespace {

namespace py = pybind11;

int TypeNumber(DType dtype) {
  switch (dtype) {
    case kBool: return NPY_BOOL;
    case kInt8: return NPY_INT8;
    case kInt16: return NPY_INT16;
    case kInt32: return NPY_INT32;
    case kInt64: return NPY_INT64;
    case kUInt8: return NPY_UINT8;
    case kUInt16:
    case kBFloat16: return NPY_UINT16;
    case kUInt32: return NPY_UINT32;
    case kUInt64: return NPY_UINT64;
    case kFloat16: return NPY_FLOAT16;
    case kFloat32: return NPY_FLOAT32;
    case kFloat64: break;
  }
  return NPY_FLOAT64;
}

py::object StealOrThrow(PyObject* object) {
  if (object == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(object);
}

PyArrayObject* AsNumpy(py::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

std::span<const npy_intp> ShapeOf(PyArrayObject* array) {
  return {PyArray_DIMS(array), static_cast<size_t>(PyArray_NDIM(array))};
}

bool HasDType(PyArrayObject* array, DType dtype) {
  const int actual = PyArray_TYPE(array);
  if (actual == TypeNumber(dtype)) return true;
  // C's long and long long are both int64, under two numbers.
  if (PyTypeNum_ISINTEGER(actual)) return PyArray_EquivTypenums(actual, TypeNumber(dtype)) != 0;
  // Recognised by name, so that ml_dtypes is neither imported nor required.
  return dtype == kBFloat16 &&
         std::string_view(PyArray_DESCR(array)->typeobj->tp_name) == "ml_dtypes.bfloat16";
}

std::string DTypeName(py::handle array) { return py::str(array.attr("dtype").attr("name")); }

py::object ContiguousNativeCopy(PyArrayObject* array) {
  PyArray_Descr* native = PyArray_DescrNewByteorder(PyArray_DESCR(array), NPY_NATIVE);
  if (native == nullptr) throw py::error_already_set();
  // Takes over the reference to `native`.
  return StealOrThrow(PyArray_FromArray(array, native, NPY_ARRAY_CARRAY_RO));
}

// With null `data`, NumPy allocates the elements. Null `byte_strides` mean contiguous.
py::object MakeArray(const TensorType& type, void* data, const int64_t* byte_strides = nullptr) {
  return StealOrThrow(PyArray_NewFromDescr(
      &PyArray_Type, PyArray_DescrFromType(TypeNumber(type.dtype)), type.rank(), type.shape.data(),
      byte_strides, data, data == nullptr ? 0 : NPY_ARRAY_CARRAY, /*obj=*/nullptr));
}

using Memory = std::shared_ptr<void>;
constexpr char kOwnerName[] = "cinn.memory";

py::capsule Owner(Memory memory) {
  auto held = std::make_unique<Memory>(std::move(memory));
  py::capsule owner(held.get(), kOwnerName,
                    [](void* pointer) { delete static_cast<Memory*>(pointer); });
  std::ignore = held.release();
  return owner;
}

py::object ArrayOver(const TensorType& type, std::shared_ptr<void> memory,
                     const int64_t* byte_strides = nullptr) {
  py::object array = MakeArray(type, memory.get(), byte_strides);
  if (PyArray_SetBaseObject(AsNumpy(array), Owner(std::move(memory)).release().ptr()) < 0) {
    throw py::error_already_set();
  }
  return array;
}

py::object ArrayFromDlpack(py::handle value, const Argument& argument) {
  auto [data, shape, strides] = ImportFromHost(value, argument);
  for (int64_t& stride : strides) stride *= SizeOf(argument.type.dtype);
  return ArrayOver({argument.type.dtype, shape}, std::move(data),
                   strides.empty() ? nullptr : strides.data());
}

py::object ToArray(py::handle value, const Argument& argument) {
  if (IsArray(value)) return py::reinterpret_borrow<py::object>(value);
  if (PyCapsule_CheckExact(value.ptr())) return ArrayFromDlpack(value, argument);

  // NumPy comes first, since it also takes what DLPack refuses, such as a sharded JAX array.
  auto array = py::reinterpret_steal<py::object>(PyArray_FROM_O(value.ptr()));
  if (array && PyArray_TYPE(AsNumpy(array)) != NPY_OBJECT) return array;
  std::optional<py::error_already_set> refusal;
  if (!array) refusal.emplace();
  if (refusal && !refusal->matches(PyExc_Exception)) throw *std::move(refusal);
  if (SupportsDlpack(value)) return ArrayFromDlpack(value, argument);

  const std::string message =
      Cat(argument.Label(), " must be a NumPy array or a DLPack tensor, got ",
          Py_TYPE(value.ptr())->tp_name);
  if (!refusal) throw py::type_error(message);
  py::raise_from(*refusal, PyExc_TypeError, message.c_str());
  throw py::error_already_set();
}

// One of the two is on the host.
void CopyElements(const Tensor& from, const Tensor& to) {
  const Target& target = from.target().is_cuda() ? from.target() : to.target();
  if (target.is_cuda()) {
    const ReleasedGil released;
    DeviceFor(target).Copy(from, to);
  } else {
    // An array may be a view of the very tensor.
    std::memmove(to.data(), from.data(), from.type().num_bytes());
  }
}

}  // namespace

void ImportNumpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw py::error_already_set();
}

Array ReadArray(py::handle value, const Argument& argument) {
  py::object array = ToArray(value, argument);
  const std::span<const npy_intp> shape = ShapeOf(AsNumpy(array));
  if (!HasDType(AsNumpy(array), argument.type.dtype) || !argument.Accepts(shape)) {
    throw argument.Mismatch(DTypeName(array), shape);
  }
  if (!PyArray_IS_C_CONTIGUOUS(AsNumpy(array)) || PyArray_ISBYTESWAPPED(AsNumpy(array))) {
    array = ContiguousNativeCopy(AsNumpy(array));
  }
  void* data = PyArray_DATA(AsNumpy(array));
  return {std::move(array), data};
}

Array NewArray(const TensorType& type, int64_t skew) {
  const int64_t bytes = type.num_bytes();
  if (bytes < kMinPooledBytes) {
    py::object array = MakeArray(type, nullptr);
    void* data = PyArray_DATA(AsNumpy(array));
    return {std::move(array), data};
  }
  std::shared_ptr<void> memory = Allocate(bytes, skew);
  void* data = memory.get();
  return {ArrayOver(type, std::move(memory)), data};
}

py::object CopyToArray(const Tensor& tensor) {
  Array array = NewArray(tensor.type());
  CopyElements(tensor, Tensor::Borrow(tensor.type(), array.data));
  return std::move(array.owner);
}

py::object ViewAsArray(const Tensor& tensor) {
  return ArrayOver(tensor.type(), TensorInternals::Memory(tensor));
}

py::object ViewAsFrozenArray(const Tensor& tensor) {
  py::object array = ViewAsArray(tensor);
  PyArray_CLEARFLAGS(AsNumpy(array), NPY_ARRAY_WRITEABLE);
  return array;
}

std::shared_ptr<void> FrozenMemoryOf(py::handle array) {
  PyArrayObject* view = AsNumpy(array);
  if (!PyArray_IS_C_CONTIGUOUS(view) || PyArray_ISBYTESWAPPED(view)) return nullptr;
  PyObject* base = array.ptr();
  while (base != nullptr && PyArray_Check(base)) base = PyArray_BASE(AsNumpy(base));
  if (PyCapsule_IsValid(base, kOwnerName) == 0) return nullptr;
  const auto& memory = *static_cast<Memory*>(PyCapsule_GetPointer(base, kOwnerName));
  return IsFrozen(memory) ? Memory(memory, PyArray_DATA(view)) : nullptr;
}

void CopyFromArray(py::handle value, std::string_view role, std::string_view name,
                   const Tensor& tensor) {
  const Array array = ReadArray(value, {tensor.type(), ShapeRule::kSameElementCount, role, name});
  CopyElements(Tensor::Borrow(tensor.type(), array.data), tensor);
}

bool IsArray(py::handle value) { return PyArray_Check(value.ptr()); }

TensorType TypeOfArray(py::handle array) {
  const std::span<const npy_intp> shape = ShapeOf(AsNumpy(array));
  return {ParseDType(DTypeName(array)), Shape(shape.begin(), shape.end())};
}

py::object FromNumpyScalar(py::handle value) {
  if (PyArray_IsScalar(value.ptr(), Generic)) return value.attr("item")();
  return py::reinterpret_borrow<py::object>(value);
}

}  // namespace cinn::python
