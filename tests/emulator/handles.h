// Owns the objects behind one of the driver's handle types, and recognises handles that are stale.
#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "tests/emulator/failure.h"

namespace cinn::emulator {

template <typename Handle, typename Object>
class Handles {
 public:
  explicit Handles(const char* kind) : kind_(kind) {}

  Handle Add(Object object) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is opaque, and a number is never used twice.
    const auto handle = reinterpret_cast<Handle>(next_number_++);
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  Object& operator[](Handle handle) {
    const auto found = objects_.find(handle);
    Require(found != objects_.end(), Status::kInvalidHandle, "no such ", kind_, ": ", handle);
    return found->second;
  }

  void Remove(Handle handle) {
    Require(objects_.erase(handle) == 1, Status::kInvalidHandle, "no such ", kind_, ": ", handle);
  }

 private:
  const char* kind_;
  std::map<Handle, Object> objects_;
  uintptr_t next_number_ = 0x1000;  // Clear of the default streams' handles.
};

}  // namespace cinn::emulator
