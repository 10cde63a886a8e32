#include "cinn/passes/matmul_folding.h"

#include <algorithm>
#include <cmath>

#include "cinn/passes/inspection.h"

namespace cinn::passes {
namespace {

constexpr std::string_view kChainOps[] = {"transpose", "scale", "broadcast_to", "identity", "cast"};

bool Continues(const Chain& chain, const Instruction& next) {
  const auto holds = [&](std::string_view op) {
    return std::ranges::find(chain, op, &Instruction::op_type) != chain.end();
  };
  if (next.op_type() == "transpose" && holds("broadcast_to")) return false;
  return IsOneOf(next, kChainOps) && !holds(next.op_type());
}

// A scale in a wider dtype may be what keeps values within float16's small range. Moving it into
// the matmul multiplies the float16 values by `growth`, which must not make them overflow, nor
// cost small ones more than a bit.
bool KeepsFloat16Range(double growth) { return std::abs(growth) >= 0.5 && std::abs(growth) <= 1; }

}  // namespace

ChainFinder::ChainFinder(const Program& program, const Fetched& fetched) {
  for (const Instruction& instruction : program.instructions()) {
    for (const Variable& input : instruction.inputs()) {
      const auto link = links_.find(input);
      if (link == links_.end()) continue;
      if (link->second.consumer == nullptr) {
        link->second.consumer = &instruction;
      } else {
        links_.erase(link);
      }
    }
    for (const Variable& output : instruction.outputs()) {
      if (!fetched.contains(output)) links_.emplace(output, Link{&instruction, nullptr});
    }
  }
  std::erase_if(links_, [](const auto& entry) { return entry.second.consumer == nullptr; });
}

Chain ChainFinder::Before(Variable operand) const {
  Chain chain;
  while (links_.contains(operand) && Continues(chain, *links_.at(operand).producer)) {
    operand = chain.emplace_back(*links_.at(operand).producer).inputs().front();
  }
  return chain;
}

Chain ChainFinder::After(Variable result) const {
  Chain chain;
  while (links_.contains(result) && Continues(chain, *links_.at(result).consumer)) {
    result = chain.emplace_back(*links_.at(result).consumer).outputs().front();
  }
  return chain;
}

MatmulAttrs::MatmulAttrs(const Instruction& matmul)
    : transpose_x(CallOf(matmul).Flag("transpose_x")),
      transpose_y(CallOf(matmul).Flag("transpose_y")),
      alpha(CallOf(matmul).Number("alpha").ToDouble()) {}

Attributes MatmulAttrs::ToAttributes() const {
  return {{"transpose_x", transpose_x}, {"transpose_y", transpose_y}, {"alpha", alpha}};
}

bool SwapsMatrixAxes(const Instruction& instruction) {
  if (instruction.op_type() != "transpose") return false;
  Axes permutation = PermutationOf(instruction);
  if (permutation.size() < 2) return false;
  std::swap(permutation.back(), permutation[permutation.size() - 2]);
  return std::ranges::is_sorted(permutation);
}

bool AbsorbScale(const Instruction& instruction, Side side, DType dtype, double& alpha) {
  if (instruction.op_type() != "scale") return false;
  const OpCall scale = CallOf(instruction);
  // On integers it truncates and wraps.
  if (!IsFloat(scale.Type(0).dtype) || scale.Number("bias").ToDouble() != 0) return false;

  const double factor = scale.Number("scale").ToDouble();
  const bool crosses_float16 = dtype == kFloat16 && scale.Type(0).dtype != kFloat16;
  if (crosses_float16 && !KeepsFloat16Range(side == Side::kResult ? factor : 1 / factor)) {
    return false;
  }
  const double product = alpha * factor;
  const bool is_in_range =
      dtype == kFloat64 ? std::isnormal(product) : std::isnormal(static_cast<float>(product));
  const bool is_exactly_zero = product == 0 && (alpha == 0 || factor == 0);
  if (!is_in_range && !is_exactly_zero) return false;
  alpha = product;
  return true;
}

}  // namespace cinn::passes
