#include "cinn/passes/explicit_broadcasts.h"

#include <numeric>

#include "cinn/passes/inspection.h"

namespace cinn::passes {

void KeepWithExplicitBroadcasts(Rewriter& rewriter, const Instruction& binary) {
  const Variable& result = binary.outputs().front();
  const int64_t axis = binary.op_type() == "isclose" ? -1 : CallOf(binary).Int("axis");
  std::vector<Variable> operands = binary.inputs();
  for (Variable& operand : operands) {
    if (operand.shape() == result.shape()) continue;
    const int64_t spare = result.type().rank() - operand.type().rank();
    Axes axes(operand.shape().size());
    std::iota(axes.begin(), axes.end(), axis == -1 || spare == 0 ? spare : axis);
    operand = rewriter.Emit("broadcast_to", {operand},
                            {{"out_shape", result.shape()}, {"broadcast_axes", axes}});
  }
  if (operands == binary.inputs()) {
    rewriter.Keep(binary);
    return;
  }
  Attributes attrs = binary.attrs();
  if (axis != -1) attrs.insert_or_assign("axis", Scalar(-1));
  rewriter.Replace(result, rewriter.Emit(binary.op_type(), operands, attrs));
}

Program MakeBroadcastsExplicit(const Program& program, const Fetched& fetched) {
  Rewriter rewriter(program, fetched);
  for (const Instruction& instruction : program.instructions()) {
    if (IsBinary(instruction)) {
      KeepWithExplicitBroadcasts(rewriter, instruction);
    } else {
      rewriter.Keep(instruction);
    }
  }
  return std::move(rewriter).Finish();
}

}  // namespace cinn::passes
