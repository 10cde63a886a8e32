// Picks the backend for a target. The only code that knows which backends were built.
#pragma once

#include <string>
#include <vector>

#include "cinn/common/target.h"

namespace cinn {

class Backend;
class Device;

// Throws TargetUnavailable if the target cannot run here, and InvalidArgument if it names nothing.
const Backend& BackendFor(const Target& target);

// As BackendFor, but needs no GPU. The backend may be unable to compile.
const Backend& ListingBackendFor(const Target& target);

// As BackendFor, and also checks what the backend opens only when it first compiles.
void CheckTargetWorks(const Target& target);

// The GPU that a CUDA target names. Throws as BackendFor does.
Device& DeviceFor(const Target& target);

// Where to look for NVRTC first.
void SetNvrtcFolders(const std::vector<std::string>& folders);

}  // namespace cinn
