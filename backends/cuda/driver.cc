#include "backends/cuda/driver.h"

#include <pthread.h>

#include <atomic>
#include <cstdlib>

#include "backends/cuda/shared_library.h"
#include "cinn/common/error.h"
#include "cinn/common/text.h"

namespace cinn::cuda_backend {
namespace {

// The driver's threads and handles do not survive a fork, so a child must never enter it.
std::atomic<bool> is_started = false;
std::atomic<bool> is_lost_to_fork = false;

std::string Describe(const Driver& driver, CUresult result) {
  const char* name = nullptr;
  const char* description = nullptr;
  if (driver.cuGetErrorName(result, &name) != CUDA_SUCCESS ||
      driver.cuGetErrorString(result, &description) != CUDA_SUCCESS) {
    return Cat("error ", result);
  }
  return Cat(name, ", ", description);
}

Driver Open() {
  const char* chosen = std::getenv("CINN_CUDA_DRIVER");
  const SharedLibrary library(chosen != nullptr && *chosen != '\0' ? chosen : "libcuda.so.1");
  if (!library.is_open()) {
    throw TargetUnavailable(Cat("no CUDA driver was found (", library.problem(),
                                "); install NVIDIA's driver, or use the host target"));
  }
  Driver driver{};
#define CINN_REQUIRE_FUNCTION(symbol, ...) library.Require(#symbol, driver.symbol);
  CINN_CUDA_DRIVER_FUNCTIONS(CINN_REQUIRE_FUNCTION)
#undef CINN_REQUIRE_FUNCTION
  library.Find("cinnEmulatorSetNextSource", driver.cinnEmulatorSetNextSource);
  return driver;
}

std::string WhyInitFailed(const Driver& driver, CUresult result) {
  switch (result) {
    case CUDA_ERROR_STUB_LIBRARY:
      return "no CUDA driver was found, only the toolkit's stub of it; install NVIDIA's driver";
    case CUDA_ERROR_NO_DEVICE:
      return "no CUDA device was found, although there is a driver; check CUDA_VISIBLE_DEVICES";
    case CUDA_ERROR_NOT_INITIALIZED:
      return Cat("the CUDA driver failed to start (", Describe(driver, result),
                 "), as it does in a process forked from one that used CUDA");
    default: return Cat("the CUDA driver failed to start (", Describe(driver, result), ")");
  }
}

Driver Start() {
  const Driver driver = Open();
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { is_lost_to_fork = is_started.load(); });
  is_started = true;
  if (const CUresult result = driver.cuInit(0); result != CUDA_SUCCESS) {
    is_started = false;
    throw TargetUnavailable(WhyInitFailed(driver, result));
  }
  return driver;
}

}  // namespace

const Driver& GetDriver() {
  if (is_lost_to_fork) {
    throw TargetUnavailable(
        "CUDA cannot be used in a process forked from one that used it; start the process with "
        "'spawn' or 'forkserver', or fork before the first use of CUDA");
  }
  static const Driver driver = Start();
  return driver;
}

void CheckStatus(CUresult result, const char* function) {
  if (result == CUDA_SUCCESS) [[likely]] {
    return;
  }
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    throw OutOfMemory(Cat("out of CUDA device memory in ", function));
  }
  throw Error(Cat("CUDA's ", function, " failed: ", Describe(GetDriver(), result)));
}

}  // namespace cinn::cuda_backend
