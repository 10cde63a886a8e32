// Takes a primitive graph through every later stage.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "cinn/prim/graph.h"
#include "cinn/runtime/execution_plan.h"

namespace cinn {

class Backend;

// Always plans afresh. The code of a kernel may come from the disk cache.
std::shared_ptr<const ExecutionPlan> CompileGraph(prim::Graph graph, const Backend& backend);

// The graph at `stage`: "primitives", "kernels", "schedule", "ir", or one of the backend's
// listings. Throws InvalidArgument, listing the stages, for any other.
std::string ExplainGraph(prim::Graph graph, const Backend& backend, std::string_view stage);

// The kernels and routines after fusion, before any reduction is split. Generates no code.
int64_t CountKernelGroups(prim::Graph graph, const Backend& backend);

// How many times CompileGraph has run in this process.
int64_t CompilationCount();

}  // namespace cinn
