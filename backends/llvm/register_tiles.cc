#include "backends/llvm/register_tiles.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/OptBisect.h>

namespace cinn::llvm_backend {
namespace {

// The operands of a tile's multiply-add.
constexpr int kSplat = 0;
constexpr int kVector = 1;
constexpr int kSum = 2;

bool IsStepOfTile(const llvm::IntrinsicInst& call) {
  if (call.getIntrinsicID() != llvm::Intrinsic::fmuladd) return false;
  if (llvm::isa<llvm::ConstantAggregateZero>(call.getArgOperand(kSum))) return true;
  const auto* sum = llvm::dyn_cast<llvm::LoadInst>(call.getArgOperand(kSum));
  return sum != nullptr && llvm::isa<llvm::AllocaInst>(sum->getPointerOperand());
}

// Lowering loads a factor again where no register is free to hold it. LLVM would merge the loads,
// or hoist them.
void KeepLoad(llvm::Value* factor) {
  if (auto* load = llvm::dyn_cast_or_null<llvm::LoadInst>(factor)) load->setVolatile(true);
}

// If a splat has one use, LLVM overwrites it instead of the sum, which then wanders between
// registers. It overwrites whichever was defined last, so a fence defines the sum anew.
void KeepSumInPlace(llvm::IntrinsicInst& step) {
  llvm::Value* sum = step.getArgOperand(kSum);
  if (!step.getArgOperand(kSplat)->hasOneUse() || llvm::isa<llvm::Constant>(sum)) return;
  step.setArgOperand(kSum, llvm::IRBuilder<>(&step).CreateArithmeticFence(sum, sum->getType()));
}

// Lowering's order needs the fewest registers. To hide latency, LLVM's scheduler would start the
// next row before this one ends.
class InSourceOrder final : public llvm::OptPassGate {
 public:
  bool isEnabled() const override { return true; }
  bool shouldRunPass(const llvm::StringRef pass, llvm::StringRef /*unit*/) override {
    return pass != "Machine Instruction Scheduler";
  }
};

void KeepOrder(llvm::LLVMContext& context) {
  // Never destroyed, since other threads may still compile while the process exits.
  static auto* const gate = new InSourceOrder;
  context.setOptPassGate(*gate);
}

}  // namespace

void PinRegisterTiles(llvm::Function& function, int vector_bytes) {
  // AVX-512 and NEON have twice the registers, and SSE has no multiply-add.
  constexpr int kAvx2Bytes = 32;
  if (vector_bytes != kAvx2Bytes) return;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (call == nullptr || !IsStepOfTile(*call)) continue;
    KeepLoad(llvm::getSplatValue(call->getArgOperand(kSplat)));
    KeepLoad(call->getArgOperand(kVector));
    KeepSumInPlace(*call);
    KeepOrder(function.getContext());
  }
}

}  // namespace cinn::llvm_backend
