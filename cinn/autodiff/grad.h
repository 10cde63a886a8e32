// Reverse-mode differentiation of recorded ops.
#pragma once

#include <optional>
#include <vector>

#include "cinn/graph/program_builder.h"

namespace cinn::autodiff {

// Records in `builder` the gradient of the sum of outputs[i] * grad_outputs[i] with respect to each
// of `inputs`. A missing entry stands for ones. Throws InvalidArgument, and then records nothing.
std::vector<Variable> Grad(ProgramBuilder& builder, const std::vector<Variable>& outputs,
                           const std::vector<Variable>& inputs,
                           const std::vector<std::optional<Variable>>& grad_outputs);

}  // namespace cinn::autodiff
