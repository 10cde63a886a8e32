// What a backend makes of a call to a routine.
#pragma once

#include <memory>

#include "cinn/runtime/execution_plan.h"

namespace cinn {

// The launcher's arguments are the operands that the routine sees, the result, and then its scratch
// space if it asks for any. A caller's operands on the host need not be aligned.
struct RoutineCode {
  std::shared_ptr<const Launcher> launcher;
  int64_t scratch_bytes = 0;
};

}  // namespace cinn
