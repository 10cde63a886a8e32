// Checks of the compiler's own invariants. They stay on in release builds.
#pragma once

#include "cinn/common/error.h"
#include "cinn/common/text.h"

namespace cinn {

// Throws InternalError with the streamed `message` unless `condition` holds.
template <typename... Parts>
void Check(bool condition, const Parts&... message) {
  if (!condition) [[unlikely]] {
    throw InternalError(Cat(message...));
  }
}

}  // namespace cinn
