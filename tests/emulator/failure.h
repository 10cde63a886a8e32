// How the emulator refuses a call: an exception that the entry point turns into a CUresult.
#pragma once

#include <stdexcept>

#include "cinn/common/text.h"

namespace cinn::emulator {

// The values are those of CUresult in cuda.h.
enum class Status {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNotInitialized = 3,
  kNoDevice = 100,
  kInvalidDevice = 101,
  kInvalidImage = 200,
  kInvalidContext = 201,
  kNoBinaryForGpu = 209,
  kInvalidHandle = 400,
  kNotFound = 500,
  kNotReady = 600,
  kIllegalAddress = 700,
  kLaunchFailed = 719,
  kUnknown = 999,
};

class Failure : public std::runtime_error {
 public:
  template <typename... Parts>
  explicit Failure(Status status, const Parts&... message)
      : std::runtime_error(Cat(message...)), status_(status) {}

  Status status() const { return status_; }

 private:
  Status status_;
};

template <typename... Parts>
void Require(bool condition, Status status, const Parts&... message) {
  if (!condition) throw Failure(status, message...);
}

}  // namespace cinn::emulator
