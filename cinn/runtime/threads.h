/// @file
/// How many threads run large kernels on the host. Results do not depend on it.
#pragma once

namespace cinn {

inline constexpr int kMaxThreads = 1024;

/// The count, the calling thread included. It starts as `CINN_NUM_THREADS` if that is set, and
/// otherwise as the number of cores that the process's affinity and container quota allow.
/// @throws InvalidArgument if `CINN_NUM_THREADS` is not a number from 1 to kMaxThreads.
int NumThreads();

/// Sets the count for all later calls.
/// @throws InvalidArgument unless it is from 1 to kMaxThreads.
void SetNumThreads(int count);

}  // namespace cinn
