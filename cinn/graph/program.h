/// @file
/// What a NetBuilder builds.
#pragma once

#include <iosfwd>
#include <vector>

#include "cinn/graph/instruction.h"

namespace cinn {

/// Inputs, and instructions in an order in which they can run. The outputs are chosen when the
/// program is compiled.
class Program {
 public:
  /// Keeps the order of `instructions`, except that an operand's instruction moves ahead of its
  /// first user.
  /// @throws InvalidArgument if a variable is defined twice, or is used and never defined.
  Program(std::vector<Variable> inputs, const std::vector<Instruction>& instructions);

  const std::vector<Variable>& inputs() const { return inputs_; }
  const std::vector<Instruction>& instructions() const { return instructions_; }

  /// The number of instructions.
  size_t size() const { return instructions_.size(); }

  /// @throws InvalidArgument if `position` is not below size().
  Instruction operator[](size_t position) const;

 private:
  std::vector<Variable> inputs_;
  std::vector<Instruction> instructions_;
};

/// Prints a line for each input and each instruction.
std::ostream& operator<<(std::ostream& out, const Program& program);

}  // namespace cinn
