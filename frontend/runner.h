// Compiles a program as a list of pass names asks: fused, or one instruction at a time.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cinn/common/target.h"
#include "cinn/graph/program.h"
#include "cinn/runtime/tensor.h"

namespace cinn {

// Takes and returns tensors as Executable::Run does.
using Runner = std::function<std::vector<Tensor>(const std::vector<Tensor>&)>;

// With no names this is CompileCached: the compiler's own pipeline needs no pass on the program.
Runner CompileWithPasses(const Program& program, const std::vector<Variable>& inputs,
                         const std::vector<Variable>& outputs, const Target& target,
                         const std::vector<std::string>& pass_names);

}  // namespace cinn
