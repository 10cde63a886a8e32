#include "cinn/frontend/runner.h"

#include "cinn/frontend/compile.h"
#include "cinn/frontend/unfused_executable.h"
#include "cinn/passes/pipeline.h"

namespace cinn {
namespace {

template <typename Runnable>
Runner RunnerOf(Runnable runnable) {
  return [runnable = std::move(runnable)](const std::vector<Tensor>& inputs) {
    return runnable.Run(inputs);
  };
}

}  // namespace

Runner CompileWithPasses(const Program& program, const std::vector<Variable>& inputs,
                         const std::vector<Variable>& outputs, const Target& target,
                         const std::vector<std::string>& pass_names) {
  if (pass_names.empty()) return RunnerOf(CompileCached(program, inputs, outputs, target));
  const passes::Pipeline pipeline(pass_names);
  const Program rewritten = pipeline.Rewrite(program, {outputs.begin(), outputs.end()});
  if (pipeline.fuses()) return RunnerOf(CompileCached(rewritten, inputs, outputs, target));
  return RunnerOf(UnfusedExecutable(rewritten, inputs, outputs, target));
}

}  // namespace cinn
