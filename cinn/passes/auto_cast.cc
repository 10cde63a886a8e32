#include "cinn/passes/inspection.h"
#include "cinn/passes/widening.h"

namespace cinn::passes {
namespace {

// Callers count the casts, so this is CINN's list and no more.
constexpr std::string_view kWidenedOps[] = {
    "sin",   "cos",       "exp",  "log",        "log2",           "log10",
    "sqrt",  "rsqrt",     "cbrt", "erf",        "sinh",           "cosh",
    "tanh",  "asin",      "acos", "atan",       "asinh",          "acosh",
    "atanh", "remainder", "pow",  "reduce_sum", "reduce_prod",    "sigmoid",
    "sum",   "softmax",   "gelu", "batchnorm",  "batch_norm_grad"};

}  // namespace

Program AutoCast(const Program& program, const Fetched& fetched) {
  Rewriter rewriter(program, fetched);
  for (const Instruction& instruction : program.instructions()) {
    if (!IsOneOf(instruction, kWidenedOps) || !IsHalf(instruction.inputs().front().dtype())) {
      rewriter.Keep(instruction);
      continue;
    }
    ReplaceWidened(rewriter, instruction, [&](const Variables& operands) {
      return rewriter.EmitSeveral(instruction.op_type(), operands, instruction.attrs());
    });
  }
  return std::move(rewriter).Finish();
}

}  // namespace cinn::passes
