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

// No one argument is to blame for the size of a result, so these are all that may have set it.
std::string SizingArguments(const OpCall& op) {
  std::vector<std::string> shown;
  const int count = std::min(op.num_operands(), OpDef::kMaxOperandNames);
  shown.reserve(count);
  for (int operand = 0; operand < count; ++operand) {
    shown.push_back(Cat("'", op.OperandName(operand), "' = ", op.Type(operand)));
  }
  for (const auto& [key, value] : op.attrs()) {
    const auto* number = std::get_if<Scalar>(&value);
    if (std::holds_alternative<Shape>(value) || (number != nullptr && IsInteger(number->dtype()))) {
      shown.push_back(Cat("'", key, "' = ", ToString(value)));
    }
  }
  return Join(shown);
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
      throw InvalidArgument(Cat(def.name, ": the result ", result, " ", problem, "; it comes from ",
                                SizingArguments(op)));
    }
  }
  return results;
}

}  // namespace cinn
