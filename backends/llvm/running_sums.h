// Steers LLVM's choice of registers for the sums of a contraction's tile.
#pragma once

namespace llvm {
class Function;
}

namespace cinn::llvm_backend {

// Makes each multiply-add overwrite its running sum. The function must still have its allocas.
void KeepSumsInPlace(llvm::Function& function, int vector_bytes);

}  // namespace cinn::llvm_backend
