// What passes need to know of a program's outputs.
#pragma once

#include <vector>

#include "cinn/graph/program.h"

namespace cinn {

// The results that no instruction reads, in program order.
std::vector<Variable> UnreadResults(const Program& program);

struct ProgramOutputs {
  // True once Program::SetOutputs has named them. Passes may drop any others.
  static bool AreChosen(const Program& program) { return program.are_outputs_chosen_; }

  // Sets them without choosing them. They are named by their ids.
  static void SetDefault(Program& program, std::vector<Variable> outputs);
};

}  // namespace cinn
