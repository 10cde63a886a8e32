// Records instructions of any op. NetBuilder is the typed face that users see.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "cinn/graph/program.h"

namespace cinn {

// Held by shared_ptr, so that its variables can refer back to it. A method that throws has changed
// nothing.
class ProgramBuilder : public std::enable_shared_from_this<ProgramBuilder> {
 public:
  explicit ProgramBuilder(std::string name) : name_(std::move(name)) {}

  // Null if no builder returned `variable`, or if that builder is gone.
  static std::shared_ptr<ProgramBuilder> Of(const Variable& variable) {
    return variable.builder_.lock();
  }

  // For rewriting a program: an instruction, in no builder, that defines existing variables.
  // Throws InternalError unless they have the types that the op gives.
  static Instruction Assemble(const OpDef& def, std::vector<Variable> operands, Attributes attrs,
                              std::vector<Variable> results);

  // The same op on the same variables, with attributes of its own.
  static Instruction Copy(const Instruction& instruction);

  const std::string& name() const { return name_; }

  // With an empty `id`, generates one that no variable here has.
  Variable NewVariable(const std::string& id, const TensorType& type) const;

  Variable AddInput(const Variable& variable);

  // Checks the call and returns its results. A non-empty `result_id` names the first.
  std::vector<Variable> Record(const OpDef& def, std::vector<Variable> operands, Attributes attrs,
                               const std::string& result_id = "");

  // The operands need not be defined until Build.
  void Append(const Instruction& instruction);

  // The program has instructions of its own: changing them changes no other program.
  Program Build(bool in_reverse) const;

 private:
  // Throws unless the limit and the memory allow `count` more variables.
  void CheckRoom(std::string_view method, int64_t count) const;

  // Returns a copy of `variable` that refers to this builder.
  Variable Define(Variable variable);

  std::string name_;
  std::vector<Variable> inputs_;
  std::vector<Instruction> instructions_;
  std::unordered_set<Variable> defined_;
  std::unordered_set<std::string> ids_;
  std::unordered_set<std::string> input_ids_;
};

}  // namespace cinn
