// Translates the loop-nest IR to LLVM IR.
#pragma once

#include <string>

#include "cinn/ir/ir.h"

namespace llvm {
class Module;
}

namespace cinn::llvm_backend {

// Adds a KernelEntry called `name` to the module.
void EmitKernel(llvm::Module& module, const ir::Function& function, const std::string& name,
                int vector_bytes);

}  // namespace cinn::llvm_backend
