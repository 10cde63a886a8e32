/// @file
/// What a NetBuilder builds.
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "cinn/graph/instruction.h"

namespace cinn {

/// Inputs, instructions in an order in which they can run, and named outputs. Any other variables
/// may serve as the outputs of a compilation too. Copies share their instructions.
class Program {
 public:
  /// Keeps the order of `instructions`, except that an operand's instruction moves ahead of its
  /// first user.
  /// @throws InvalidArgument if a variable is defined twice, or is used and never defined.
  Program(std::vector<Variable> inputs, const std::vector<Instruction>& instructions);

  const std::vector<Variable>& inputs() const { return inputs_; }
  const std::vector<Instruction>& instructions() const { return instructions_; }

  /// Those given to `SetOutputs`, or else the results that no instruction reads.
  std::vector<Variable> outputs() const;
  /// One for each output: as given to `SetOutputs`, or else its id.
  std::vector<std::string> output_names() const;

  /// An output may be any variable of the program, and may repeat.
  /// @throws InvalidArgument if a variable is not the program's, or if there are `names` but not
  /// one for each output.
  void SetOutputs(std::vector<Variable> outputs, std::vector<std::string> names = {});

  /// The same program, with the same variables, whose instructions can be changed by themselves.
  Program Clone() const;

  /// The number of instructions.
  size_t size() const { return instructions_.size(); }

  /// @throws InvalidArgument if `position` is not below size().
  Instruction operator[](size_t position) const;

 private:
  friend struct ProgramOutputs;

  std::vector<Variable> inputs_;
  std::vector<Instruction> instructions_;
  std::optional<std::vector<Variable>> outputs_;
  std::vector<std::string> output_names_;  // Empty for their ids.
  bool are_outputs_chosen_ = false;
};

/// Prints a line for each input and each instruction.
std::ostream& operator<<(std::ostream& out, const Program& program);

}  // namespace cinn
