#include "cinn/passes/rewriter.h"

namespace cinn::passes {
namespace {

// The binary digits of a float's significand, or of an integer's magnitude.
int Digits(DType dtype) {
  switch (dtype) {
    case kBool: return 1;
    case kBFloat16: return 8;
    case kFloat16: return 11;
    case kFloat32: return 24;
    case kFloat64: return 53;
    default: return 8 * SizeOf(dtype) - (IsSigned(dtype) ? 1 : 0);
  }
}

bool HoldsEveryValue(DType holder, DType source) {
  if (IsFloat(source)) return IsFloat(holder) && SizeOf(holder) > SizeOf(source);
  if (IsSigned(source) && IsUnsigned(holder)) return false;
  return Digits(holder) >= Digits(source);
}

bool CanSkip(DType first, DType middle, DType last) {
  // Out of range, an integer wraps but a float saturates.
  const bool may_saturate =
      IsInteger(first) && IsFloat(middle) && IsInteger(last) && !HoldsEveryValue(last, first);
  return HoldsEveryValue(middle, first) && !may_saturate;
}

}  // namespace

Program CollapseCasts(const Program& program, const Fetched& fetched) {
  Rewriter rewriter(program, fetched);
  for (const Instruction& instruction : program.instructions()) {
    if (instruction.op_type() != "cast") {
      rewriter.Keep(instruction);
      continue;
    }
    const Variable& result = instruction.outputs().front();
    Variable source = instruction.inputs().front();
    while (source.dtype() != result.dtype()) {
      const std::optional<Instruction> inner = rewriter.Producer(source, "cast");
      if (!inner || !CanSkip(inner->inputs().front().dtype(), source.dtype(), result.dtype()))
        break;
      rewriter.Release(source);
      source = inner->inputs().front();
    }
    rewriter.Replace(result, rewriter.Cast(source, result.dtype()));
  }
  return std::move(rewriter).Finish();
}

}  // namespace cinn::passes
