#pragma once

#include <memory>

namespace cinn {

class Backend;

namespace schedule {
struct CpuInfo;
}

// Compiles with LLVM for the processor that this process runs on.
const Backend& HostBackend();

// The same, but with schedules for a processor that is as `info` says.
std::unique_ptr<const Backend> MakeHostBackend(const schedule::CpuInfo& info);

}  // namespace cinn
