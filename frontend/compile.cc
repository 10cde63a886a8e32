#include "cinn/frontend/compile.h"

#include "cinn/compile/driver.h"
#include "cinn/compile/plan_cache.h"
#include "cinn/frontend/backends.h"
#include "cinn/ops/decompose.h"
#include "cinn/runtime/fork_delay.h"

namespace cinn {
namespace {

std::vector<std::string> IdsOf(const std::vector<Variable>& variables) {
  std::vector<std::string> ids;
  ids.reserve(variables.size());
  for (const Variable& variable : variables) ids.push_back(variable.id());
  return ids;
}

}  // namespace

Executable Compile(const Program& program, const std::vector<Variable>& inputs,
                   const std::vector<Variable>& outputs, const Target& target) {
  const ForkDelay delay;
  const Backend& backend = BackendFor(target);
  return {CompileGraph(ops::Decompose(program, inputs, outputs), backend), IdsOf(inputs)};
}

Executable Compile(const Program& program, const std::vector<Variable>& outputs,
                   const Target& target) {
  return Compile(program, program.inputs(), outputs, target);
}

Executable CompileCached(const Program& program, const std::vector<Variable>& inputs,
                         const std::vector<Variable>& outputs, const Target& target) {
  const ForkDelay delay;
  const Backend& backend = BackendFor(target);
  return {CompileGraphCached(ops::Decompose(program, inputs, outputs), backend), IdsOf(inputs)};
}

std::string Explain(const Program& program, const std::vector<Variable>& inputs,
                    const std::vector<Variable>& outputs, const Target& target,
                    std::string_view stage) {
  const ForkDelay delay;
  const Backend& backend = ListingBackendFor(target);
  return ExplainGraph(ops::Decompose(program, inputs, outputs), backend, stage);
}

}  // namespace cinn
