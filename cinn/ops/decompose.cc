#include "cinn/ops/decompose.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "cinn/common/check.h"
#include "cinn/graph/op_def.h"

namespace cinn::ops {
namespace {

// In program order.
std::vector<const Instruction*> NeededInstructions(const Program& program,
                                                   const std::vector<Variable>& outputs) {
  std::unordered_set<Variable> needed(outputs.begin(), outputs.end());
  const auto is_needed = [&](const Variable& variable) { return needed.contains(variable); };
  std::vector<const Instruction*> kept;
  for (size_t position = program.size(); position-- > 0;) {
    const Instruction& instruction = program.instructions()[position];
    if (std::ranges::none_of(instruction.outputs(), is_needed)) continue;
    needed.insert(instruction.inputs().begin(), instruction.inputs().end());
    kept.push_back(&instruction);
  }
  std::ranges::reverse(kept);
  return kept;
}

class Decomposer {
 public:
  explicit Decomposer(const Program& program)
      : program_inputs_(program.inputs().begin(), program.inputs().end()) {}

  void AddInput(const Variable& input) {
    if (!program_inputs_.contains(input)) {
      throw InvalidArgument(
          Cat("'", input, "' is listed as an input, but it is not an input of this program"));
    }
    if (!values_.emplace(input, builder_.Input(input.type())).second) {
      throw InvalidArgument(Cat("input '", input, "' is listed twice"));
    }
  }

  void AddInstruction(const Instruction& instruction) {
    const OpDef& def = instruction.def();
    const bool widens = def.halves == Halves::kWiden;
    builder_.set_origin(def.name);

    Values operands;
    for (const Variable& input : instruction.inputs()) {
      const prim::Value value = ValueOf(input);
      operands.push_back(widens && IsHalf(input.dtype()) ? builder_.Cast(value, kFloat32) : value);
    }
    const OpCall call(def, instruction.inputs(), instruction.attrs());
    const Values results = def.decompose(builder_, call, operands);

    Check(results.size() == instruction.outputs().size(), def.name,
          " gave too few or many results");
    for (size_t i = 0; i < results.size(); ++i) {
      const Variable& output = instruction.outputs()[i];
      const bool rounds = widens && IsHalf(output.dtype());
      const prim::Value value = rounds ? builder_.Cast(results[i], output.dtype()) : results[i];
      Check(value.type() == output.type(), def.name, " gave ", value.type(), " for ",
            output.type());
      values_.emplace(output, value);
    }
  }

  prim::Graph Finish(const std::vector<Variable>& outputs) && {
    Values results;
    for (const Variable& output : outputs) results.push_back(ValueOf(output));
    return std::move(builder_).Finish(results);
  }

 private:
  prim::Value ValueOf(const Variable& variable) const {
    if (const auto found = values_.find(variable); found != values_.end()) return found->second;
    if (program_inputs_.contains(variable)) {
      throw InvalidArgument(
          Cat("the outputs need input '", variable, "', which is not listed among the inputs"));
    }
    throw InvalidArgument(Cat("output '", variable, "' is not a variable of this program"));
  }

  std::unordered_set<Variable> program_inputs_;
  prim::Builder builder_;
  std::unordered_map<Variable, prim::Value> values_;
};

}  // namespace

prim::Graph Decompose(const Program& program, const std::vector<Variable>& inputs,
                      const std::vector<Variable>& outputs) {
  Decomposer decomposer(program);
  for (const Variable& input : inputs) decomposer.AddInput(input);
  for (const Instruction* instruction : NeededInstructions(program, outputs)) {
    decomposer.AddInstruction(*instruction);
  }
  return std::move(decomposer).Finish(outputs);
}

}  // namespace cinn::ops
