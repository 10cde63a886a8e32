#include "backends/llvm/pass_selection.h"

#include <llvm/Pass.h>
#include <llvm/PassInfo.h>

#include <algorithm>
#include <string_view>

namespace cinn::llvm_backend {
namespace {

// As `llc -debug-pass=Arguments` names them.
constexpr std::string_view kUnneededPasses[] = {
    // Kernels have no exceptions, garbage collection, thread-local data or computed jumps.
    "callbrprepare", "dwarf-eh-prepare", "fixup-statepoint-caller-saved", "funclet-layout",
    "gc-analysis", "gc-lowering", "indirectbr-expand", "shadow-stack-gc-lowering",
    "stackmap-liveness", "tlshoist",
    // Nor debug information, instrumentation or hardening.
    "fentry-insert", "kcfi", "livedebugvalues", "machine-sanmd", "patchable-function",
    "post-inline-ee-instrument", "pseudo-probe-inserter", "regallocscoringpass",
    "removeredundantdebugvalues", "safe-stack", "stack-frame-layout", "x86-lvi-load", "x86-lvi-ret",
    "x86-return-thunks", "x86-seses", "x86-slh", "xray-instrumentation",
    // Nor AMX's tiles, or the intrinsics that these lower.
    "expandvp", "lower-amx-intrinsics", "lower-amx-type", "lower-constant-intrinsics",
    "lowertilecopy", "tileconfig", "tilepreconfig",
    // Optimisations of calls, of stack objects and of branchy scalar code.
    "early-tailduplication", "expand-memcmp", "machine-latecleanup", "mergeicmps",
    "partially-inline-libcalls", "postra-machine-sink", "replace-with-veclib", "shrink-wrap",
    "stack-coloring", "tailduplication", "x86-avoid-SFB", "x86-cf-opt", "x86-domain-reassignment",
    "x86-cmov-conversion", "x86-partial-reduction",
    // Kernels have no integers beyond 128 bits, and nothing unwinds through them.
    "cfi-instr-inserter", "expand-large-div-rem", "expand-large-fp-convert",
    // The processor reorders instructions itself, and this took a tenth of the time on AMD's.
    "post-RA-sched",
    // Lowering gives splats as broadcasts, so there are few constants left to shrink.
    "x86-fixup-vector-constants"};

bool IsUnneeded(const llvm::Pass& pass) {
  const llvm::PassInfo* info = llvm::Pass::lookupPassInfo(pass.getPassID());
  return info != nullptr &&
         std::ranges::count(kUnneededPasses, std::string_view(info->getPassArgument())) > 0;
}

}  // namespace

void SelectivePassManager::add(llvm::Pass* pass) {
  if (IsUnneeded(*pass)) {
    delete pass;
  } else {
    PassManager::add(pass);
  }
}

}  // namespace cinn::llvm_backend
