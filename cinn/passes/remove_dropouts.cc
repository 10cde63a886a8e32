#include <unordered_set>

#include "cinn/passes/arithmetic.h"
#include "cinn/passes/inspection.h"
#include "cinn/passes/rewriter.h"

namespace cinn::passes {

Program RemoveInferenceDropouts(const Program& program, const Fetched& fetched) {
  std::unordered_set<Variable> used = fetched;
  for (const Instruction& instruction : program.instructions()) {
    used.insert(instruction.inputs().begin(), instruction.inputs().end());
  }
  const auto is_removable = [&](const Instruction& instruction) {
    if (instruction.op_type() != "dropout") return instruction.op_type() == "dropout_infer";
    return CallOf(instruction).Flag("is_test") && !used.contains(instruction.outputs().back());
  };

  Rewriter rewriter(program, fetched);
  for (const Instruction& instruction : program.instructions()) {
    if (!is_removable(instruction)) {
      rewriter.Keep(instruction);
      continue;
    }
    const OpCall op = CallOf(instruction);
    Variable value = instruction.inputs().front();
    if (op.Text("dropout_implementation") == "downgrade_in_infer") {
      value = Arithmetic(rewriter).Scale(value, 1 - op.Number("dropout_prob").ToDouble());
    }
    rewriter.Replace(instruction.outputs().front(), value);
  }
  return std::move(rewriter).Finish();
}

}  // namespace cinn::passes
