// Keeps LLVM from spilling the sums of a contraction's tile, which may need every register.
#pragma once

namespace llvm {
class Function;
}

namespace cinn::llvm_backend {

// The function must still have its allocas, and be alone in its context.
void PinRegisterTiles(llvm::Function& function, int vector_bytes);

}  // namespace cinn::llvm_backend
