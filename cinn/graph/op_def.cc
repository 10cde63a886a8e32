#include "cinn/graph/op_def.h"

#include <algorithm>

namespace cinn {
namespace {

void CheckOperandCount(const OpCall& op) {
  const OpDef& def = op.def();
  const auto named = std::ranges::find(def.operands, "") - def.operands.begin();
  if (def.is_variadic && op.num_operands() == named - 1) {
    throw op.Error(def.operands[named - 1], "must hold at least one tensor");
  }
  if (def.is_variadic ? op.num_operands() < named : op.num_operands() != named) {
    throw InvalidArgument(Cat(def.name, ": takes ", named, " tensors, got ", op.num_operands()));
  }
}

}  // namespace

Types InferTypes(const OpCall& op) {
  const OpDef& def = op.def();
  CheckOperandCount(op);
  if (op.num_operands() > 0 && !def.dtypes.contains(op.Type(0).dtype)) {
    throw op.Error(op.OperandName(0), "must be ", def.dtypes.description, ", got ", op.Type(0),
                   "; cast it first");
  }
  Types results = def.infer(op);
  for (const TensorType& result : results) {
    if (const std::string problem = ShapeProblem(result.shape); !problem.empty()) {
      throw InvalidArgument(Cat(def.name, ": the result ", result, " ", problem));
    }
  }
  return results;
}

}  // namespace cinn
