// Refusing beforehand what could not survive a failed allocation.
#pragma once

#include <cstdint>
#include <string_view>

namespace cinn {

// Whether the system would give the process `bytes` more now.
bool CanMap(int64_t bytes);

// In a library that was opened at run time, glibc allocates a thread's variables at their first
// use, and ends the process if it cannot. Throwing uses some, so a thread calls this while it has
// room.
void AllocateThreadLocals();

// Throws OutOfMemory unless this thread could allocate `bytes` from the C++ heap now. `task` is as
// in "generating machine code". It costs two system calls unless memory is short, and then takes
// the memory pool's ForkSafeMutex.
void RequireHeadroom(int64_t bytes, std::string_view task);

// As RequireHeadroom, but on top of all other claims that exist. Other allocations do not respect a
// claim. The thread must have a ForkDelay, or work for one that has.
class HeadroomClaim {
 public:
  HeadroomClaim(int64_t bytes, std::string_view task);
  HeadroomClaim(const HeadroomClaim&) = delete;
  HeadroomClaim& operator=(const HeadroomClaim&) = delete;
  ~HeadroomClaim();

 private:
  int64_t bytes_;
};

}  // namespace cinn
