#include "cinn/passes/inspection.h"

#include <unordered_set>

#include "cinn/graph/op_def.h"
#include "cinn/ops/decompose.h"
#include "cinn/prim/rewrites.h"

namespace cinn::passes {

bool IsBinary(const Instruction& instruction) {
  const std::string_view op = instruction.op_type();
  const auto& names = instruction.def().operands;
  return names[0] == "x" && names[1] == "y" && names[2].empty() && op != "matmul" && op != "mul";
}

Program Isolate(const Instruction& instruction) {
  std::unordered_set<Variable> seen;
  std::vector<Variable> inputs;
  for (const Variable& input : instruction.inputs()) {
    if (seen.insert(input).second) inputs.push_back(input);
  }
  return {std::move(inputs), {instruction}};
}

prim::Graph PrimitivesOf(const Instruction& instruction) {
  const Program alone = Isolate(instruction);
  prim::Graph graph = ops::Decompose(alone, alone.inputs(), instruction.outputs());
  prim::Simplify(graph);
  return graph;
}

Axes PermutationOf(const Instruction& transpose) {
  return CallOf(transpose).AxesOf("axis", transpose.inputs().front().shape());
}

}  // namespace cinn::passes
