#pragma once

namespace cinn {

class Backend;

// Compiles with LLVM for the processor that this process runs on.
const Backend& HostBackend();

}  // namespace cinn
