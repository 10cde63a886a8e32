#include "cinn/autodiff/grad.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "cinn/autodiff/rules.h"
#include "cinn/common/check.h"
#include "cinn/graph/op_def.h"
#include "cinn/runtime/fork_delay.h"

namespace cinn::autodiff {
namespace {

using VariableSet = std::unordered_set<Variable>;

const Rule& RuleFor(std::string_view op) {
  const ForkDelay delay;
  static const Rules rules = [] {
    Rules all;
    for (const auto family : {PointwiseRules, ReductionRules, IndexingRules, DenseRules}) {
      all.merge(family());
    }
    return all;
  }();
  const auto found = rules.find(op);
  Check(found != rules.end(), op, " has no gradient rule");
  return found->second;
}

// The whole backward pass treats halves as float32, so that each gradient is rounded once.
DType Wide(DType dtype) { return IsHalf(dtype) ? kFloat32 : dtype; }

// What the instruction's rule sees `variable` as. Batch norm mixes float32 and float64, and then
// computes in float64.
DType WorkingDType(const Instruction& instruction, const Variable& variable) {
  const std::vector<Variable>& operands = instruction.inputs();
  const bool meets_float64 =
      IsFloat(variable.dtype()) && instruction.def().halves == Halves::kWiden &&
      (operands.front().dtype() == kFloat64 || operands.back().dtype() == kFloat64);
  return meets_float64 ? kFloat64 : Wide(variable.dtype());
}

bool CanVary(const Variable& variable) {
  return IsFloat(variable.dtype()) && variable.type().num_elements() > 0;
}

bool HasAny(const VariableSet& set, const std::vector<Variable>& variables) {
  return std::ranges::any_of(variables, [&](const Variable& one) { return set.contains(one); });
}

// The variables that may change when `inputs` change a little.
VariableSet Dependents(const Program& program, const std::vector<Variable>& inputs) {
  VariableSet dependents;
  const auto add = [&](const std::vector<Variable>& variables) {
    std::ranges::copy_if(variables, std::inserter(dependents, dependents.end()), CanVary);
  };
  add(inputs);
  for (const Instruction& instruction : program.instructions()) {
    if (HasAny(dependents, instruction.inputs())) add(instruction.outputs());
  }
  return dependents;
}

class BackwardPass {
 public:
  BackwardPass(Draft& draft, VariableSet dependents)
      : draft_(draft), dependents_(std::move(dependents)) {}

  void AddTerm(const Variable& variable, const Expr& term) {
    if (!dependents_.contains(variable)) return;
    terms_[variable].push_back(Cast(Reshape(term, variable.shape()), Wide(variable.dtype())));
  }

  // Every user of the instruction's results must have been visited.
  void Visit(const Instruction& instruction) {
    if (!HasAny(dependents_, instruction.inputs())) return;
    Grads of_results;
    of_results.reserve(instruction.outputs().size());
    for (const Variable& result : instruction.outputs()) {
      std::optional<Expr>& dy = of_results.emplace_back(GradientOf(result));
      if (dy) dy = Cast(*dy, WorkingDType(instruction, result));
    }
    if (std::ranges::none_of(of_results, [](const auto& dy) { return dy.has_value(); })) return;

    std::vector<Expr> operands;
    operands.reserve(instruction.inputs().size());
    for (const Variable& input : instruction.inputs()) {
      operands.push_back(Cast({draft_, input}, WorkingDType(instruction, input)));
    }
    const Step step{.op = OpCall(instruction.def(), instruction.inputs(), instruction.attrs()),
                    .attrs = instruction.attrs(),
                    .operands = operands,
                    .results = UnroundedResults(instruction, operands),
                    .result_grads = std::move(of_results)};
    const Grads grads = RuleFor(instruction.op_type())(step);
    for (size_t i = 0; i < grads.size(); ++i) {
      if (grads[i]) AddTerm(instruction.inputs().at(i), *grads[i]);
    }
  }

  // None if it is zero.
  std::optional<Expr> GradientOf(const Variable& variable) {
    const auto found = terms_.find(variable);
    if (found == terms_.end()) return std::nullopt;
    std::vector<Expr>& terms = found->second;
    if (terms.size() > 1) terms = {Call("sum", terms)};
    return terms.front();
  }

 private:
  // A rule such as 1 - y * y would magnify the rounding of a half, so the op is recorded again,
  // wider. That costs nothing: it has the same primitives, which the compiler merges.
  std::vector<Expr> UnroundedResults(const Instruction& instruction,
                                     const std::vector<Expr>& operands) {
    std::vector<Expr> results;
    std::vector<Expr> unrounded;
    for (const Variable& result : instruction.outputs()) {
      const DType dtype = WorkingDType(instruction, result);
      if (dtype != result.dtype() && instruction.def().halves == Halves::kWiden) {
        if (unrounded.empty()) {
          unrounded = draft_.Record(instruction.op_type(), operands, instruction.attrs());
        }
        results.push_back(unrounded[results.size()]);
      } else {
        results.push_back(Cast({draft_, result}, dtype));
      }
    }
    return results;
  }

  Draft& draft_;
  VariableSet dependents_;
  std::unordered_map<Variable, std::vector<Expr>> terms_;
};

template <typename... Parts>
InvalidArgument Refusal(std::string_view list, size_t position, const Variable& variable,
                        const Parts&... why) {
  return InvalidArgument(
      Cat("grad: argument '", list, "[", position, "]' is variable '", variable, "', ", why...));
}

void CheckTypes(const std::vector<Variable>& outputs, const std::vector<Variable>& inputs,
                const std::vector<std::optional<Variable>>& grad_outputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (IsFloat(inputs[i].dtype())) continue;
    throw Refusal("inputs", i, inputs[i], "which must be floating point to have a gradient, got ",
                  inputs[i].type());
  }
  if (grad_outputs.size() != outputs.size()) {
    throw InvalidArgument(Cat("grad: argument 'grad_outputs' needs one entry for each of the ",
                              outputs.size(), " outputs, got ", grad_outputs.size()));
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::optional<Variable>& given = grad_outputs[i];
    if (!given || given->type() == outputs[i].type()) continue;
    throw Refusal("grad_outputs", i, *given, "which must have the type of its output, ",
                  outputs[i].type(), ", got ", given->type());
  }
}

VariableSet VariablesOf(const Program& program) {
  VariableSet variables(program.inputs().begin(), program.inputs().end());
  for (const Instruction& instruction : program.instructions()) {
    variables.insert(instruction.outputs().begin(), instruction.outputs().end());
  }
  return variables;
}

}  // namespace

std::vector<Variable> Grad(ProgramBuilder& builder, const std::vector<Variable>& outputs,
                           const std::vector<Variable>& inputs,
                           const std::vector<std::optional<Variable>>& grad_outputs) {
  CheckTypes(outputs, inputs, grad_outputs);
  if (inputs.empty()) return {};

  Draft draft(builder);
  std::vector<Expr> gradients;
  gradients.reserve(inputs.size());
  for (const Variable& input : inputs) gradients.push_back(draft.Fill(input.type(), 0));
  const Program forward = draft.Build();

  const VariableSet known = VariablesOf(forward);
  const auto check_known = [&](std::string_view list, size_t position, const Variable& variable) {
    if (known.contains(variable)) return;
    throw Refusal(list, position, variable, "which does not belong to builder '", builder.name(),
                  "'");
  };
  for (size_t i = 0; i < inputs.size(); ++i) check_known("inputs", i, inputs[i]);

  BackwardPass pass(draft, Dependents(forward, inputs));
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::optional<Variable>& given = grad_outputs[i];
    check_known("outputs", i, outputs[i]);
    if (given) check_known("grad_outputs", i, *given);
    pass.AddTerm(outputs[i], given ? Expr(draft, *given) : draft.Fill(outputs[i].type(), 1));
  }
  for (const Instruction& instruction : std::views::reverse(forward.instructions())) {
    pass.Visit(instruction);
  }

  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<Expr> gradient = pass.GradientOf(inputs[i]);
    if (!gradient) continue;
    gradients[i] = Cast(*gradient, inputs[i].dtype());
    if (known.contains(gradients[i].variable())) gradients[i] = Call("identity", {gradients[i]});
  }
  return draft.Commit(gradients, builder);
}

}  // namespace cinn::autodiff
