#include <algorithm>

#include "cinn/passes/inspection.h"
#include "cinn/passes/rewriter.h"

namespace cinn::passes {

Program CollapseTransposes(const Program& program, const Fetched& fetched) {
  Rewriter rewriter(program, fetched);
  for (const Instruction& instruction : program.instructions()) {
    if (instruction.op_type() != "transpose") {
      rewriter.Keep(instruction);
      continue;
    }
    Variable source = instruction.inputs().front();
    Axes permutation = PermutationOf(instruction);
    if (const std::optional<Instruction> inner = rewriter.Producer(source, "transpose")) {
      const Axes first = PermutationOf(*inner);
      for (int64_t& axis : permutation) axis = first[axis];
      rewriter.Release(source);
      source = inner->inputs().front();
    }
    if (!std::ranges::is_sorted(permutation)) {
      source = rewriter.Emit("transpose", {source}, {{"axis", permutation}});
    }
    rewriter.Replace(instruction.outputs().front(), source);
  }
  return std::move(rewriter).Finish();
}

}  // namespace cinn::passes
