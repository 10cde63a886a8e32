// DLPack 1.3's binary interface, with the names and values of its dlpack.h.
#pragma once

#include <cstdint>

#include "cinn/common/dtype.h"

namespace cinn::python {

inline constexpr int32_t kDLCPU = 1;
inline constexpr int32_t kDLCUDA = 2;
inline constexpr int32_t kDLCUDAHost = 3;
inline constexpr int32_t kDLCUDAManaged = 13;

inline constexpr uint8_t kDLInt = 0;
inline constexpr uint8_t kDLUInt = 1;
inline constexpr uint8_t kDLFloat = 2;
inline constexpr uint8_t kDLBfloat = 4;
inline constexpr uint8_t kDLBool = 6;

inline constexpr uint32_t DLPACK_MAJOR_VERSION = 1;
inline constexpr uint64_t DLPACK_FLAG_BITMASK_IS_COPIED = 2;

struct DLDevice {
  int32_t device_type;
  int32_t device_id;
};

struct DLDataType {
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;

  bool operator==(const DLDataType&) const = default;
};

struct DLTensor {
  void* data;
  DLDevice device;
  int32_t ndim;
  DLDataType dtype;
  int64_t* shape;
  int64_t* strides;  // In elements. Null means contiguous.
  uint64_t byte_offset;
};

struct DLPackVersion {
  uint32_t major;
  uint32_t minor;
};

// A consumer takes one of these out of a capsule by renaming the capsule.
struct DLManagedTensor {
  static constexpr const char* kCapsuleName = "dltensor";
  static constexpr const char* kUsedCapsuleName = "used_dltensor";

  DLTensor dl_tensor;
  void* manager_ctx;
  void (*deleter)(DLManagedTensor* self);
};

struct DLManagedTensorVersioned {
  static constexpr const char* kCapsuleName = "dltensor_versioned";
  static constexpr const char* kUsedCapsuleName = "used_dltensor_versioned";

  DLPackVersion version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned* self);
  uint64_t flags;
  DLTensor dl_tensor;
};

// What a type offers as `__dlpack_c_exchange_api__`. Its functions return 0, or set a Python error.
struct DLPackExchangeAPI {
  static constexpr const char* kCapsuleName = "dlpack_exchange_api";

  DLPackVersion version;
  void* prev_api;
  void* managed_tensor_allocator;
  int (*managed_tensor_from_py_object_no_sync)(void* object, DLManagedTensorVersioned** out);
  void* managed_tensor_to_py_object_no_sync;
  void* dltensor_from_py_object_no_sync;
  int (*current_work_stream)(int32_t device_type, int32_t device_id, void** out);
};

inline DLDataType ToDlpack(DType dtype) {
  uint8_t code = kDLBool;
  if (IsSigned(dtype)) code = kDLInt;
  if (IsUnsigned(dtype)) code = kDLUInt;
  if (IsFloat(dtype)) code = dtype == kBFloat16 ? kDLBfloat : kDLFloat;
  return {.code = code, .bits = static_cast<uint8_t>(8 * SizeOf(dtype)), .lanes = 1};
}

}  // namespace cinn::python
