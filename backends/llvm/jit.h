// Links object files into this process with ORC.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace cinn::llvm_backend {

struct LoadedCode {
  std::vector<void*> addresses;
  std::shared_ptr<const void> owner;  // The code is unmapped with its last copy.
};

// Returns the addresses of `symbols`. The code may call the C library's scalar and vector math.
LoadedCode LoadObject(const std::string& object, const std::vector<std::string>& symbols);

}  // namespace cinn::llvm_backend
