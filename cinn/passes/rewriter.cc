#include "cinn/passes/rewriter.h"

#include <algorithm>

#include "cinn/common/check.h"
#include "cinn/graph/op_def.h"
#include "cinn/graph/program_builder.h"
#include "cinn/ops/table.h"

namespace cinn::passes {
namespace {

template <typename Change>
std::vector<Variable> Changed(std::vector<Variable> variables, Change change) {
  std::ranges::transform(variables, variables.begin(), change);
  return variables;
}

template <typename Change>
Instruction WithVariablesChanged(const Instruction& instruction, Change change) {
  std::vector<Variable> inputs = Changed(instruction.inputs(), change);
  std::vector<Variable> outputs = Changed(instruction.outputs(), change);
  if (inputs == instruction.inputs() && outputs == instruction.outputs()) return instruction;
  return ProgramBuilder::Assemble(instruction.def(), std::move(inputs), instruction.attrs(),
                                  std::move(outputs));
}

Variable LookUp(const std::unordered_map<Variable, Variable>& table, const Variable& variable) {
  const auto found = table.find(variable);
  return found == table.end() ? variable : found->second;
}

}  // namespace

Rewriter::Rewriter(const Program& program, const Fetched& fetched)
    : program_(program), fetched_(fetched) {
  for (const Variable& input : program.inputs()) ids_.insert(input.id());
  for (const Instruction& instruction : program.instructions()) {
    for (const Variable& output : instruction.outputs()) ids_.insert(output.id());
  }
}

Variable Rewriter::Current(const Variable& variable) const {
  return LookUp(replacements_, variable);
}

Variable Rewriter::FinalName(const Variable& variable) const {
  return LookUp(final_names_, variable);
}

// Callers fetch by id, so a new variable must not take one of theirs.
Variable Rewriter::NewVariable(const TensorType& type) const {
  Variable variable("", type);
  while (ids_.contains(variable.id())) variable = Variable("", type);
  return variable;
}

void Rewriter::Append(const Instruction& instruction) {
  for (const Variable& output : instruction.outputs()) {
    producers_.emplace(output, instructions_.size());
  }
  instructions_.push_back(instruction);
}

void Rewriter::Keep(const Instruction& instruction) {
  Append(WithVariablesChanged(instruction, [&](const Variable& v) { return Current(v); }));
}

std::vector<Variable> Rewriter::EmitSeveral(std::string_view op, std::vector<Variable> operands,
                                            Attributes attrs) {
  const OpDef& def = ops::Find(op);
  operands = Changed(std::move(operands), [&](const Variable& v) { return Current(v); });
  std::vector<Variable> results;
  for (const TensorType& type : InferTypes(OpCall(def, operands, attrs))) {
    unnamed_.insert(results.emplace_back(NewVariable(type)));
  }
  Append(ProgramBuilder::Assemble(def, std::move(operands), std::move(attrs), results));
  return results;
}

Variable Rewriter::Emit(std::string_view op, std::vector<Variable> operands, Attributes attrs) {
  return EmitSeveral(op, std::move(operands), std::move(attrs)).front();
}

Variable Rewriter::Cast(const Variable& x, DType dtype) {
  return x.dtype() == dtype ? x : Emit("cast", {x}, {{"dtype", dtype}});
}

void Rewriter::Replace(const Variable& old, const Variable& value) {
  Check(old.type() == value.type(), "a pass replaced ", old.type(), " by ", value.type());
  Variable current = Current(value);
  const bool is_fetched = fetched_.contains(old);
  const bool must_stay = !producers_.contains(current) || fetched_.contains(FinalName(current));
  if (is_fetched && must_stay) current = Emit("identity", {current});
  if (unnamed_.erase(current) > 0 || is_fetched) final_names_.insert_or_assign(current, old);
  replacements_.emplace(old, current);
}

void Rewriter::Release(const Variable& variable) { released_.insert(Current(variable)); }

std::optional<Instruction> Rewriter::Producer(const Variable& variable, std::string_view op) const {
  const auto found = producers_.find(Current(variable));
  if (found == producers_.end() || instructions_[found->second].op_type() != op) {
    return std::nullopt;
  }
  return instructions_[found->second];
}

Program Rewriter::Finish() && {
  std::unordered_set<Variable> used;
  const auto is_abandoned = [&](const Variable& variable) {
    return released_.contains(variable) && !used.contains(variable) &&
           !fetched_.contains(FinalName(variable));
  };
  std::vector<Instruction> kept;
  for (size_t position = instructions_.size(); position-- > 0;) {
    const Instruction& instruction = instructions_[position];
    if (std::ranges::all_of(instruction.outputs(), is_abandoned)) continue;
    used.insert(instruction.inputs().begin(), instruction.inputs().end());
    kept.push_back(
        WithVariablesChanged(instruction, [&](const Variable& v) { return FinalName(v); }));
  }
  std::ranges::reverse(kept);
  return {program_.inputs(), kept};
}

}  // namespace cinn::passes
