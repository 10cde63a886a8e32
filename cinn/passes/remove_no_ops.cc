#include "cinn/passes/inspection.h"
#include "cinn/passes/rewriter.h"

namespace cinn::passes {
namespace {

// A bias of 0.0 turns -0.0 into 0.0, which CINN's callers do not count as a change.
bool IsUnitScale(const Instruction& instruction) {
  if (instruction.op_type() != "scale") return false;
  const OpCall op = CallOf(instruction);
  return op.Number("scale").ToDouble() == 1 && op.Number("bias").ToDouble() == 0;
}

bool IsNoOp(const Instruction& instruction) {
  if (instruction.inputs().size() != 1 || instruction.outputs().size() != 1) return false;
  const TensorType& type = instruction.outputs().front().type();
  if (instruction.inputs().front().type() != type) return false;
  // A half would be widened and rounded again, which hides that nothing happens in between.
  if (IsUnitScale(instruction) || instruction.op_type() == "sum") return true;
  const prim::Graph graph = PrimitivesOf(instruction);
  return graph.nodes[graph.outputs.front()].As<prim::Input>() != nullptr;
}

}  // namespace

Program RemoveNoOps(const Program& program, const Fetched& fetched) {
  Rewriter rewriter(program, fetched);
  for (const Instruction& instruction : program.instructions()) {
    if (IsNoOp(instruction)) {
      rewriter.Replace(instruction.outputs().front(), instruction.inputs().front());
    } else {
      rewriter.Keep(instruction);
    }
  }
  return std::move(rewriter).Finish();
}

}  // namespace cinn::passes
