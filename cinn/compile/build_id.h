// Tells one build of a library from every other.
#pragma once

#include <string>

namespace cinn {

// The bytes of the linker's build id for the loaded library or program that holds `address`. Empty
// if it has none.
std::string BuildIdAt(const void* address);

}  // namespace cinn
