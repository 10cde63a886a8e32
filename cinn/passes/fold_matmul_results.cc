#include "cinn/passes/matmul_folding.h"
#include "cinn/passes/rewriter.h"

namespace cinn::passes {
namespace {

// Appends the matmul and what stays of `chain`, or nothing if none of it can be absorbed.
bool Fold(Rewriter& rewriter, const Instruction& matmul, const Chain& chain) {
  std::vector<Variable> operands = matmul.inputs();
  // With a vector, one of the result's last two axes is a batch axis.
  const bool gives_matrices = operands[0].type().rank() >= 2 && operands[1].type().rank() >= 2;
  MatmulAttrs attrs(matmul);
  Chain staying;
  for (const Instruction& instruction : chain) {
    if (gives_matrices && SwapsMatrixAxes(instruction)) {
      // The transpose of a product is the product of the transposes, in the other order.
      std::swap(operands[0], operands[1]);
      const bool was_x_transposed = attrs.transpose_x;
      attrs.transpose_x = !attrs.transpose_y;
      attrs.transpose_y = !was_x_transposed;
    } else if (!AbsorbScale(instruction, Side::kResult, operands[0].dtype(), attrs.alpha)) {
      staying.push_back(instruction);
    }
  }
  if (staying.size() == chain.size()) return false;

  Variable value = rewriter.Emit("matmul", operands, attrs.ToAttributes());
  for (const Instruction& instruction : staying) {
    value = rewriter.Emit(instruction.op_type(), {value}, instruction.attrs());
  }
  rewriter.Replace(chain.back().outputs().front(), value);
  return true;
}

}  // namespace

Program FoldMatmulResults(const Program& program, const Fetched& fetched) {
  const ChainFinder chains(program, fetched);
  Rewriter rewriter(program, fetched);
  std::unordered_set<Variable> folded;
  for (const Instruction& instruction : program.instructions()) {
    const Variable& result = instruction.outputs().front();
    if (folded.contains(result)) continue;
    const Chain chain = instruction.op_type() == "matmul" ? chains.After(result) : Chain();
    if (chain.empty() || !Fold(rewriter, instruction, chain)) {
      rewriter.Keep(instruction);
      continue;
    }
    for (const Instruction& link : chain) folded.insert(link.outputs().front());
  }
  return std::move(rewriter).Finish();
}

}  // namespace cinn::passes
