#include "cinn/graph/program_builder.h"

#include <algorithm>

#include "cinn/common/check.h"
#include "cinn/common/limits.h"
#include "cinn/graph/names.h"
#include "cinn/graph/op_def.h"
#include "cinn/runtime/headroom.h"

namespace cinn {
namespace {

// Memory is checked once for this many variables, with room for the ops until the next check.
constexpr int64_t kVariablesPerCheck = 1024;
constexpr int64_t kBytesBetweenChecks = int64_t{4} << 20;
constexpr int64_t kBytesPerVariable = 512;  // With its Python object.

}  // namespace

Instruction ProgramBuilder::Assemble(const OpDef& def, std::vector<Variable> operands,
                                     Attributes attrs, std::vector<Variable> results) {
  const Types types = InferTypes(OpCall(def, operands, attrs));
  Check(std::ranges::equal(types, results, {}, {}, &Variable::type), def.name,
        ": a pass changed the type of a result");
  for (const Variable& result : results) result.FixType();
  return {def, std::move(operands), std::move(attrs), std::move(results)};
}

Variable ProgramBuilder::NewVariable(const std::string& id, const TensorType& type) const {
  Variable variable(id, type);
  while (id.empty() && ids_.contains(variable.id())) variable = Variable("", type);
  return variable;
}

// Recording stops while small allocations still succeed, since pybind11 does not check its own.
void ProgramBuilder::CheckRoom(std::string_view method, int64_t count) const {
  const int64_t held = std::ssize(defined_);
  if (held + count > kMaxVariables) {
    throw InvalidArgument(Cat(method, ": builder '", name_, "' would hold more than ",
                              kMaxVariables, " inputs and results of ops"));
  }
  if (held > 0 && (held + count) / kVariablesPerCheck == held / kVariablesPerCheck) return;
  RequireHeadroom(kBytesBetweenChecks + count * kBytesPerVariable, "recording more ops");
}

Variable ProgramBuilder::Define(Variable variable) {
  variable.FixType();
  variable.builder_ = weak_from_this();
  defined_.insert(variable);
  ids_.insert(variable.id());
  return variable;
}

Variable ProgramBuilder::AddInput(const Variable& variable) {
  if (defined_.contains(variable)) {
    throw InvalidArgument(Cat("create_input: argument 'var' is '", variable, "', which builder '",
                              name_, "' already defines"));
  }
  CheckRoom("create_input", 1);
  // Callers may pass arguments by name.
  if (!input_ids_.insert(variable.id()).second) {
    throw InvalidArgument(
        Cat("create_input: builder '", name_, "' already has an input named '", variable, "'"));
  }
  return inputs_.emplace_back(Define(variable));
}

std::vector<Variable> ProgramBuilder::Record(const OpDef& def, std::vector<Variable> operands,
                                             Attributes attrs, const std::string& result_id) {
  const OpCall call(def, operands, attrs);
  const Types types = InferTypes(call);
  for (int operand = 0; operand < call.num_operands(); ++operand) {
    if (!defined_.contains(operands[operand])) {
      throw call.Error(call.OperandName(operand), "is variable '", operands[operand],
                       "', which does not belong to builder '", name_, "'");
    }
  }
  CheckNameLength(def.name, "name", result_id);
  CheckRoom(def.name, std::ssize(types));

  std::vector<Variable> results;
  for (const TensorType& type : types) {
    results.push_back(Define(NewVariable(results.empty() ? result_id : "", type)));
  }
  instructions_.push_back({def, std::move(operands), std::move(attrs), results});
  return results;
}

Instruction ProgramBuilder::Copy(const Instruction& instruction) {
  return {instruction.def(), instruction.inputs(), instruction.attrs(), instruction.outputs()};
}

void ProgramBuilder::Append(const Instruction& instruction) {
  for (const Variable& output : instruction.outputs()) {
    if (defined_.contains(output)) {
      throw InvalidArgument(Cat("append_instruction: argument 'instr' gives '", output,
                                "', which builder '", name_, "' already defines"));
    }
  }
  CheckRoom("append_instruction", std::ssize(instruction.outputs()));
  std::vector<Variable> results;
  for (const Variable& output : instruction.outputs()) results.push_back(Define(output));
  instructions_.push_back({instruction.def(), instruction.inputs(), instruction.attrs(), results});
}

Program ProgramBuilder::Build(bool in_reverse) const {
  if (instructions_.empty()) {
    throw InvalidArgument(Cat("build: builder '", name_, "' has recorded no instruction"));
  }
  std::vector<Instruction> copies;
  copies.reserve(instructions_.size());
  for (const Instruction& instruction : instructions_) copies.push_back(Copy(instruction));
  if (in_reverse) std::ranges::reverse(copies);
  return {inputs_, copies};
}

}  // namespace cinn
