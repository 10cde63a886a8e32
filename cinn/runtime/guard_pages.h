// A debugging mode for the host, in which an access outside a buffer ends the process. It stands in
// for the sanitizers, which do not see into generated code.
#pragma once

#include <cstdint>
#include <memory>

namespace cinn {

struct Step;

// Starts as CINN_GUARD_PAGES. Throws InvalidArgument if that is neither 0 nor 1.
bool HasGuardPages();
void SetGuardPages(bool is_on);

// A block that touches a guard: at its start during the first run of a step, and otherwise at its
// end, once `bytes` is rounded up to kBufferAlignment. Every bit of it is set, so that what nothing
// wrote reads as NaN or -1. Throws OutOfMemory.
std::shared_ptr<void> AllocateGuarded(int64_t bytes);

// Runs a step twice, on copies of its arguments that first start and then end at a guard. Throws
// InternalError if the step changes what it may only read, or if its results overlap.
void LaunchGuarded(const Step& step, void* const* arguments);

}  // namespace cinn
