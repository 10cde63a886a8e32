// Writes the program that a pass returns, while the pass reads the old one in order.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "cinn/passes/passes.h"

namespace cinn::passes {

// A variable of the old program may be passed wherever its replacement is meant.
class Rewriter {
 public:
  // Both must outlive the rewriter.
  Rewriter(const Program& program, const Fetched& fetched);

  // Appends an instruction of the old program.
  void Keep(const Instruction& instruction);

  // Append a new instruction, and return its results or the first of them.
  std::vector<Variable> EmitSeveral(std::string_view op, std::vector<Variable> operands,
                                    Attributes attrs = {});
  Variable Emit(std::string_view op, std::vector<Variable> operands, Attributes attrs = {});

  // Emits nothing if x has that dtype.
  Variable Cast(const Variable& x, DType dtype);

  // Gives `old`, whose instruction is not kept, the value of `value`. A new variable takes the
  // place of `old`, which so stays in the program. Otherwise `old` disappears unless it is fetched,
  // and costs an `identity` if `value` must stay too.
  void Replace(const Variable& old, const Variable& value);

  // Says that a use of `variable` has gone. If none is left in the end, and it is not fetched, its
  // instruction is dropped.
  void Release(const Variable& variable);

  // The appended instruction that computes `variable`, if its op is `op`.
  std::optional<Instruction> Producer(const Variable& variable, std::string_view op) const;

  Program Finish() &&;

 private:
  Variable Current(const Variable& variable) const;
  Variable FinalName(const Variable& variable) const;
  Variable NewVariable(const TensorType& type) const;
  void Append(const Instruction& instruction);

  const Program& program_;
  const Fetched& fetched_;
  std::vector<Instruction> instructions_;
  std::unordered_map<Variable, size_t> producers_;
  std::unordered_map<Variable, Variable> replacements_;
  std::unordered_map<Variable, Variable> final_names_;
  std::unordered_set<Variable> unnamed_;
  std::unordered_set<Variable> released_;
  std::unordered_set<std::string> ids_;
};

}  // namespace cinn::passes
