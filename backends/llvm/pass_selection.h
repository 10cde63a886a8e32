// Leaves out those of the code generator's passes that have nothing to do on kernels.
#pragma once

#include <llvm/IR/LegacyPassManager.h>

namespace cinn::llvm_backend {

// Each pass costs time on every function, and so do the analyses that it asks for.
class SelectivePassManager final : public llvm::legacy::PassManager {
 public:
  void add(llvm::Pass* pass) override;
};

}  // namespace cinn::llvm_backend
