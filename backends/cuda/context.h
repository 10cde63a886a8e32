// A device's primary context, which cinn shares with the CUDA runtime and so with other libraries.
#pragma once

#include <exception>

#include "backends/cuda/driver.h"

namespace cinn::cuda_backend {

// Never released, since tensors and executables may outlive static destructors.
CUcontext RetainPrimaryContext(int ordinal);

// Makes a context current for its lifetime, and then gives the thread back the one it had.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  const Driver& driver_;
};

// Runs `release` in the context, for a destructor. That fails only after a fork, at exit or in a
// context that a kernel broke. Nothing is left to release then, and the next call reports why.
template <typename Release>
void ReleaseInContext(CUcontext context, Release release) noexcept {
  try {
    const ContextScope scope(context);
    release();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace cinn::cuda_backend
