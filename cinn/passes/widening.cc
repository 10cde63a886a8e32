#include "cinn/passes/widening.h"

namespace cinn::passes {

void ReplaceWidened(Rewriter& rewriter, const Instruction& instruction,
                    const std::function<Variables(const Variables&)>& compute) {
  Variables operands;
  for (const Variable& input : instruction.inputs()) {
    operands.push_back(IsHalf(input.dtype()) ? rewriter.Cast(input, kFloat32) : input);
  }
  const Variables results = compute(operands);
  for (size_t i = 0; i < instruction.outputs().size(); ++i) {
    const Variable& output = instruction.outputs()[i];
    rewriter.Replace(output, rewriter.Cast(results.at(i), output.dtype()));
  }
}

}  // namespace cinn::passes
