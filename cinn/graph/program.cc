#include "cinn/graph/program.h"

#include <unordered_map>
#include <unordered_set>

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/graph/outputs.h"
#include "cinn/graph/program_builder.h"

namespace cinn {
namespace {

// The position of the instruction that defines each variable.
using Definitions = std::unordered_map<Variable, size_t>;
constexpr size_t kIsInput = SIZE_MAX;

Definitions FindDefinitions(const std::vector<Variable>& inputs,
                            const std::vector<Instruction>& instructions) {
  Definitions definitions;
  const auto define = [&](const Variable& variable, size_t position) {
    if (!definitions.emplace(variable, position).second) {
      throw InvalidArgument(Cat("variable '", variable, "' is defined twice"));
    }
  };
  for (const Variable& input : inputs) define(input, kIsInput);
  for (size_t position = 0; position < instructions.size(); ++position) {
    for (const Variable& output : instructions[position].outputs()) define(output, position);
  }
  return definitions;
}

// Depth first, on an explicit stack. There is no cycle to meet, because an instruction's results
// are created after its operands.
std::vector<Instruction> DefinitionsFirst(const std::vector<Instruction>& instructions,
                                          const Definitions& definitions) {
  struct Visit {
    size_t position;
    size_t next_operand = 0;
  };
  std::vector<Visit> stack;
  std::vector<bool> is_seen(instructions.size());
  const auto visit = [&](size_t position) {
    if (position == kIsInput || is_seen[position]) return;
    is_seen[position] = true;
    stack.push_back({position});
  };

  std::vector<Instruction> ordered;
  for (size_t root = 0; root < instructions.size(); ++root) {
    visit(root);
    while (!stack.empty()) {
      const Instruction& instruction = instructions[stack.back().position];
      if (stack.back().next_operand == instruction.inputs().size()) {
        ordered.push_back(instruction);
        stack.pop_back();
        continue;
      }
      const Variable& operand = instruction.inputs()[stack.back().next_operand++];
      const auto definition = definitions.find(operand);
      if (definition == definitions.end()) {
        throw InvalidArgument(Cat(instruction.op_type(), ": operand '", operand,
                                  "' is neither an input of the program nor computed in it"));
      }
      visit(definition->second);
    }
  }
  return ordered;
}

}  // namespace

Program::Program(std::vector<Variable> inputs, const std::vector<Instruction>& instructions)
    : inputs_(std::move(inputs)),
      instructions_(DefinitionsFirst(instructions, FindDefinitions(inputs_, instructions))) {}

std::vector<Variable> UnreadResults(const Program& program) {
  std::unordered_set<Variable> read;
  std::vector<Variable> results;
  for (const Instruction& instruction : program.instructions()) {
    read.insert(instruction.inputs().begin(), instruction.inputs().end());
    results.insert(results.end(), instruction.outputs().begin(), instruction.outputs().end());
  }
  std::erase_if(results, [&](const Variable& result) { return read.contains(result); });
  return results;
}

std::vector<Variable> Program::outputs() const {
  return outputs_ ? *outputs_ : UnreadResults(*this);
}

std::vector<std::string> Program::output_names() const {
  if (!output_names_.empty()) return output_names_;
  const std::vector<Variable> variables = outputs();
  std::vector<std::string> ids;
  ids.reserve(variables.size());
  for (const Variable& variable : variables) ids.push_back(variable.id());
  return ids;
}

void Program::SetOutputs(std::vector<Variable> outputs, std::vector<std::string> names) {
  if (!names.empty() && names.size() != outputs.size()) {
    throw InvalidArgument(
        Cat("argument 'names' has ", names.size(), " items for ", outputs.size(), " outputs"));
  }
  for (const std::string& name : names) {
    if (name.size() <= kMaxNameBytes) continue;
    throw InvalidArgument(Cat("one of the 'outputs' has a name of ", name.size(),
                              " bytes, and a name may have ", kMaxNameBytes));
  }
  std::unordered_set<Variable> foreign(outputs.begin(), outputs.end());
  for (const Variable& input : inputs_) foreign.erase(input);
  for (const Instruction& instruction : instructions_) {
    for (const Variable& result : instruction.outputs()) foreign.erase(result);
  }
  for (const Variable& output : outputs) {
    if (!foreign.contains(output)) continue;
    throw InvalidArgument(
        Cat("argument 'outputs' holds '", output, "', which is not a variable of this program"));
  }
  outputs_ = std::move(outputs);
  output_names_ = std::move(names);
  are_outputs_chosen_ = true;
}

void ProgramOutputs::SetDefault(Program& program, std::vector<Variable> outputs) {
  program.SetOutputs(std::move(outputs));
  program.are_outputs_chosen_ = false;
}

Program Program::Clone() const {
  Program clone = *this;
  for (Instruction& instruction : clone.instructions_) {
    instruction = ProgramBuilder::Copy(instruction);
  }
  return clone;
}

Instruction Program::operator[](size_t position) const {
  if (position >= size()) {
    throw InvalidArgument(Cat("no instruction ", position, " in a program of ", size()));
  }
  return instructions_[position];
}

std::ostream& operator<<(std::ostream& out, const Program& program) {
  for (const Variable& input : program.inputs()) {
    out << input << ": " << input.type() << " = input\n";
  }
  for (const Instruction& instruction : program.instructions()) out << instruction << "\n";
  return out;
}

}  // namespace cinn
