// Links object files into this process with JITLink.
#pragma once

#include <memory>
#include <string_view>

namespace cinn::llvm_backend {

// Returns the address of `symbol`, and unmaps the code with the last copy of it. The code may call
// the C library's scalar and vector math.
std::shared_ptr<void> LoadObject(std::string_view object, std::string_view symbol);

}  // namespace cinn::llvm_backend
