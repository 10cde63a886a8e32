#include "backends/llvm/running_sums.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace cinn::llvm_backend {

// If a splat has one use, LLVM lets that multiply-add overwrite it instead. The sum then wanders
// between registers, and spills from a tile that needs them all. LLVM overwrites whichever was
// defined last, so a fence, which emits no instruction, defines the sum anew.
void KeepSumsInPlace(llvm::Function& function, int vector_bytes) {
  // AVX-512 splats from memory, and SSE and NEON leave LLVM no choice.
  constexpr int kAvx2Bytes = 32;
  if (vector_bytes != kAvx2Bytes) return;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (call == nullptr || call->getIntrinsicID() != llvm::Intrinsic::fmuladd) continue;
    const llvm::Value* factor = call->getArgOperand(0);
    auto* sum = llvm::dyn_cast<llvm::LoadInst>(call->getArgOperand(2));
    if (sum == nullptr || !llvm::isa<llvm::AllocaInst>(sum->getPointerOperand())) continue;
    if (!llvm::isa<llvm::ShuffleVectorInst>(factor) || !factor->hasOneUse()) continue;
    call->setArgOperand(2, llvm::IRBuilder<>(call).CreateArithmeticFence(sum, sum->getType()));
  }
}

}  // namespace cinn::llvm_backend
