// The least work that a step's meaning asks for, whatever its schedule. Profiles divide it by time.
#pragma once

#include "cinn/fusion/closed_kernel.h"
#include "cinn/runtime/execution_plan.h"

namespace cinn {

Work CountWork(const fusion::ClosedKernel& kernel);

// Only the bytes, of the operands and the result.
Work CountWork(const prim::Call& call);

}  // namespace cinn
