// Remembers recent compilations, for callers that hand in the program with every run.
#pragma once

#include "cinn/compile/driver.h"

namespace cinn {

// As CompileGraph, but reuses the plan of an equal graph. Names play no part in that.
std::shared_ptr<const ExecutionPlan> CompileGraphCached(prim::Graph graph, const Backend& backend);

}  // namespace cinn
