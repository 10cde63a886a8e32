#include "cinn/frontend/unfused_executable.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "cinn/common/check.h"
#include "cinn/frontend/backends.h"
#include "cinn/frontend/compile.h"
#include "cinn/frontend/devices.h"
#include "cinn/ops/decompose.h"
#include "cinn/passes/inspection.h"
#include "cinn/passes/passes.h"
#include "cinn/passes/rewriter.h"

namespace cinn {
namespace {

constexpr std::string_view kRandomOps[] = {"dropout_draw_mask", "gaussian_random", "randint",
                                           "uniform_random"};

// Afterwards no random op has an operand.
Program WithMasksDrawnApart(const Program& program, const passes::Fetched& fetched) {
  passes::Rewriter rewriter(program, fetched);
  for (const Instruction& instruction : program.instructions()) {
    if (instruction.op_type() != "dropout" || passes::CallOf(instruction).Flag("is_test")) {
      rewriter.Keep(instruction);
      continue;
    }
    const Variable& x = instruction.inputs().front();
    Attributes attrs = instruction.attrs();
    attrs.insert_or_assign("shape", x.shape());
    const Variable mask = rewriter.Emit("dropout_draw_mask", {}, attrs);
    const Variable result = rewriter.Emit("dropout_apply_mask", {x, mask}, attrs);
    rewriter.Replace(instruction.outputs().front(), result);
    rewriter.Replace(instruction.outputs().back(), mask);
  }
  return std::move(rewriter).Finish();
}

}  // namespace

UnfusedExecutable::UnfusedExecutable(const Program& program, const std::vector<Variable>& inputs,
                                     const std::vector<Variable>& outputs, const Target& target)
    : inputs_(inputs), outputs_(outputs), target_(target) {
  // For their checks of the target and of the two lists.
  BackendFor(target);
  ops::Decompose(program, inputs, outputs);

  // A schedule, and so the order of a sum, depends on the dtype that it loads. Widening here too
  // keeps the results the same, bit for bit, whether or not the caller asked for AutoCast.
  const passes::Fetched fetched(outputs.begin(), outputs.end());
  const Program needed =
      WithMasksDrawnApart(passes::AutoCast(passes::RemoveDead(program, fetched), fetched), fetched);

  // Each call draws a new random key. In one step these share it, as in the fused program.
  std::vector<Instruction> draws;
  for (const Instruction& instruction : needed.instructions()) {
    if (passes::IsOneOf(instruction, kRandomOps)) draws.push_back(instruction);
  }
  if (!draws.empty()) AddStep(Program({}, draws));
  for (const Instruction& instruction : needed.instructions()) {
    if (!passes::IsOneOf(instruction, kRandomOps)) AddStep(passes::Isolate(instruction));
  }
  PlanReleases();
}

void UnfusedExecutable::AddStep(const Program& part) {
  std::vector<Variable> results;
  for (const Instruction& instruction : part.instructions()) {
    results.insert(results.end(), instruction.outputs().begin(), instruction.outputs().end());
  }
  steps_.push_back({CompileCached(part, part.inputs(), results, target_), part.inputs(), results});
}

void UnfusedExecutable::PlanReleases() {
  std::unordered_set<Variable> live(outputs_.begin(), outputs_.end());
  for (size_t position = steps_.size(); position-- > 0;) {
    Step& step = steps_[position];
    for (const std::vector<Variable>* variables : {&step.results, &step.operands}) {
      for (const Variable& variable : *variables) {
        if (live.insert(variable).second) step.finished.push_back(variable);
      }
    }
  }
}

std::vector<Tensor> UnfusedExecutable::Run(const std::vector<Tensor>& inputs) const {
  Check(inputs.size() == inputs_.size(), "an unfused program got too few or many inputs");
  std::unordered_map<Variable, Tensor> values;
  for (size_t i = 0; i < inputs.size(); ++i) values.emplace(inputs_[i], inputs[i]);

  for (const Step& step : steps_) {
    std::vector<Tensor> operands;
    operands.reserve(step.operands.size());
    for (const Variable& operand : step.operands) operands.push_back(values.at(operand));
    const std::vector<Tensor> results = step.executable.Run(operands);
    for (size_t i = 0; i < results.size(); ++i) values.emplace(step.results[i], results[i]);
    for (const Variable& variable : step.finished) values.erase(variable);
  }

  // Each result has memory of its own, on the GPU if any input is there.
  const auto is_on_gpu = [](const Tensor& tensor) { return tensor.target().is_cuda(); };
  const bool stays_on_gpu = std::ranges::any_of(inputs, is_on_gpu);
  std::unordered_set<Variable> taken(inputs_.begin(), inputs_.end());
  std::vector<Tensor> results;
  for (const Variable& output : outputs_) {
    const Tensor& value = values.at(output);
    const bool is_ready = taken.insert(output).second && is_on_gpu(value) == stays_on_gpu;
    results.push_back(is_ready ? value : CopyTo(value, stays_on_gpu ? target_ : HostTarget()));
  }
  return results;
}

}  // namespace cinn
