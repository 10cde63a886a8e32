// The processor that code is generated for.
#pragma once

#include <string>
#include <vector>

#include "cinn/schedule/cpu/cpu_info.h"

namespace cinn::llvm_backend {

struct HostCpu {
  std::string name;                   // LLVM's.
  std::vector<std::string> features;  // LLVM's, each with + or - in front.
  schedule::CpuInfo info;
};

// This machine's processor, or the lesser instruction set that `CINN_CPU` names: x86-64, x86-64-v2,
// x86-64-v3 or x86-64-v4. Throws InvalidArgument for another name, and TargetUnavailable for a set
// that this machine cannot run.
HostCpu DetectHostCpu();

// From the folder in which Linux describes a core's caches. A size that it lacks stays as it is.
void ReadCacheSizes(const std::string& folder, schedule::CpuInfo& info);

}  // namespace cinn::llvm_backend
