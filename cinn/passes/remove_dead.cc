#include <algorithm>

#include "cinn/passes/passes.h"

namespace cinn::passes {

Program RemoveDead(const Program& program, const Fetched& fetched) {
  std::unordered_set<Variable> needed = fetched;
  const auto is_needed = [&](const Variable& variable) { return needed.contains(variable); };
  std::vector<Instruction> kept;
  for (size_t position = program.size(); position-- > 0;) {
    const Instruction& instruction = program.instructions()[position];
    if (std::ranges::none_of(instruction.outputs(), is_needed)) continue;
    needed.insert(instruction.inputs().begin(), instruction.inputs().end());
    kept.push_back(instruction);
  }
  std::ranges::reverse(kept);
  return {program.inputs(), kept};
}

}  // namespace cinn::passes
