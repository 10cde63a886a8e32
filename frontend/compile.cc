#include "cinn/frontend/compile.h"

#include "backends/llvm/host_backend.h"
#include "cinn/common/error.h"
#include "cinn/compile/driver.h"
#include "cinn/compile/plan_cache.h"
#include "cinn/ops/decompose.h"

namespace cinn {
namespace {

const Backend& BackendFor(const Target& target) {
  if (target.arch == Target::Arch::kNVGPU) {
    throw TargetUnavailable("this build of cinn has no CUDA backend; use the host target");
  }
  if (!target.defined()) {
    throw InvalidArgument("the target's os, arch or bits is unknown; use the host target");
  }
  // CINN's default host target says X86 on every processor.
  Target host = HostTarget();
  if (target.arch == Target::Arch::kX86) host.arch = target.arch;
  if (target != host) {
    throw TargetUnavailable("the target is not the machine that this process runs on");
  }
  return HostBackend();
}

std::vector<std::string> IdsOf(const std::vector<Variable>& variables) {
  std::vector<std::string> ids;
  ids.reserve(variables.size());
  for (const Variable& variable : variables) ids.push_back(variable.id());
  return ids;
}

}  // namespace

Executable Compile(const Program& program, const std::vector<Variable>& inputs,
                   const std::vector<Variable>& outputs, const Target& target) {
  const Backend& backend = BackendFor(target);
  return {CompileGraph(ops::Decompose(program, inputs, outputs), backend), IdsOf(inputs)};
}

Executable Compile(const Program& program, const std::vector<Variable>& outputs,
                   const Target& target) {
  return Compile(program, program.inputs(), outputs, target);
}

Executable CompileCached(const Program& program, const std::vector<Variable>& inputs,
                         const std::vector<Variable>& outputs, const Target& target) {
  const Backend& backend = BackendFor(target);
  return {CompileGraphCached(ops::Decompose(program, inputs, outputs), backend), IdsOf(inputs)};
}

std::string Explain(const Program& program, const std::vector<Variable>& inputs,
                    const std::vector<Variable>& outputs, const Target& target,
                    std::string_view stage) {
  const Backend& backend = BackendFor(target);
  return ExplainGraph(ops::Decompose(program, inputs, outputs), backend, stage);
}

}  // namespace cinn
