// Builds CUDA source for the host, with shim.h.
#pragma once

#include <filesystem>
#include <string>

namespace cinn::emulator {

// Returns the path of a shared library, which is kept for later runs. Throws Failure with the
// compiler's messages if the source does not compile.
std::filesystem::path CompileForHost(const std::string& source);

}  // namespace cinn::emulator
