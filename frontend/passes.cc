#include "cinn/frontend/passes.h"

#include <utility>

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/compile/driver.h"
#include "cinn/frontend/backends.h"
#include "cinn/graph/outputs.h"
#include "cinn/ops/decompose.h"
#include "cinn/passes/groups.h"
#include "cinn/passes/pipeline.h"
#include "cinn/runtime/fork_delay.h"

namespace cinn {
namespace {

void CheckAreDefined(const Program& program, passes::Fetched variables) {
  for (const Variable& input : program.inputs()) variables.erase(input);
  for (const Instruction& instruction : program.instructions()) {
    for (const Variable& output : instruction.outputs()) variables.erase(output);
  }
  if (!variables.empty()) {
    throw InvalidArgument(
        Cat("apply_pass: '", *variables.begin(), "' is not a variable of this program"));
  }
}

int64_t CountGroups(const Program& program, const passes::Fetched& fetched, const Target& target) {
  const ForkDelay delay;
  const Backend& backend = ListingBackendFor(target);
  return passes::CountFusedGroups(program, fetched, [&](const std::vector<Variable>& outputs) {
    return CountKernelGroups(ops::Decompose(program, program.inputs(), outputs), backend);
  });
}

}  // namespace

int64_t ApplyPasses(Program& program, const std::vector<Variable>& fetched, const Target& target,
                    const std::vector<std::string>& passes) {
  const passes::Pipeline pipeline(passes);
  const bool are_chosen = ProgramOutputs::AreChosen(program);
  const std::vector<Variable> outputs = are_chosen || fetched.empty() ? program.outputs() : fetched;
  const std::vector<Variable> others = fetched.empty() ? UnreadResults(program) : fetched;
  passes::Fetched kept(outputs.begin(), outputs.end());
  kept.insert(others.begin(), others.end());
  CheckAreDefined(program, kept);

  Program rewritten = pipeline.Rewrite(program, kept);
  // Even default outputs are set, since a pass may read one, or leave other results unread.
  if (are_chosen) {
    rewritten.SetOutputs(outputs, program.output_names());
  } else {
    ProgramOutputs::SetDefault(rewritten, outputs);
  }
  const int64_t groups =
      pipeline.fuses() ? CountGroups(rewritten, kept, target) : std::ssize(rewritten);
  program = std::move(rewritten);
  return groups;
}

std::vector<std::string> DefaultProgramPasses() { return passes::DefaultProgramPassNames(); }

std::vector<std::string> DefaultGraphPasses() { return passes::DefaultGraphPassNames(); }

std::vector<std::string> DefaultFusionPasses() { return passes::FusionPassNames(); }

}  // namespace cinn
