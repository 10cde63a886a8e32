// From ops to primitives.
#pragma once

#include <vector>

#include "cinn/graph/program.h"
#include "cinn/prim/graph.h"

namespace cinn::ops {

// The graph that takes `inputs` to `outputs`. Instructions that no output needs are left out.
// Throws InvalidArgument if a variable is not the program's, or a needed input is not listed.
prim::Graph Decompose(const Program& program, const std::vector<Variable>& inputs,
                      const std::vector<Variable>& outputs);

}  // namespace cinn::ops
