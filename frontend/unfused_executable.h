// Runs a program with no fusion between its instructions.
#pragma once

#include <vector>

#include "cinn/common/target.h"
#include "cinn/graph/program.h"
#include "cinn/runtime/executable.h"

namespace cinn {

// Compiles each instruction on its own, through the plan cache. Takes the arguments of Compile, and
// throws as it does. Run needs one tensor of the right type for each input.
class UnfusedExecutable {
 public:
  UnfusedExecutable(const Program& program, const std::vector<Variable>& inputs,
                    const std::vector<Variable>& outputs, const Target& target);

  std::vector<Tensor> Run(const std::vector<Tensor>& inputs) const;

 private:
  struct Step {
    Executable executable;
    std::vector<Variable> operands;
    std::vector<Variable> results;
    std::vector<Variable> finished;  // No later step reads them, and they are no outputs.
  };

  void AddStep(const Program& part);
  void PlanReleases();

  std::vector<Variable> inputs_;
  std::vector<Variable> outputs_;
  Target target_;
  std::vector<Step> steps_;
};

}  // namespace cinn
