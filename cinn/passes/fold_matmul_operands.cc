#include <algorithm>
#include <numeric>
#include <optional>

#include "cinn/passes/inspection.h"
#include "cinn/passes/matmul_folding.h"
#include "cinn/passes/rewriter.h"

namespace cinn::passes {
namespace {

Axes Ascending(int64_t count, int64_t first = 0) {
  Axes axes(count);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

bool HasBatchOf(const Shape& operand, const Shape& result) {
  return operand.size() >= 2 && operand.size() == result.size() &&
         std::equal(operand.begin(), operand.end() - 2, result.begin());
}

// Asks whether a matmul's own broadcasting can stand for `broadcast`, whose result reaches the
// matmul through `permutation`. If so, gives the permutation for the unbroadcast value instead.
std::optional<Axes> PermutationWithout(const Instruction& broadcast, const Axes& permutation) {
  const OpCall op = CallOf(broadcast);
  const Shape& source = op.Type(0).shape;
  const Shape& stretched = broadcast.outputs().front().shape();
  const int64_t rank = std::ssize(source);
  const int64_t added = std::ssize(stretched) - rank;
  if (rank < 2) return std::nullopt;

  const Axes targets =
      op.Has("broadcast_axes") ? op.AxesOf("broadcast_axes", stretched) : Ascending(rank, added);
  const auto final_axis = [&](int64_t axis) {
    return std::ranges::find(permutation, targets[axis]) - permutation.begin();
  };
  Axes order = Ascending(rank);
  if (!std::ranges::is_sorted(permutation)) std::ranges::sort(order, {}, final_axis);

  // A matmul lines its operands up at their ends, and stretches only their batch axes.
  for (int64_t position = 0; position < rank; ++position) {
    const int64_t extent = source[order[position]];
    if (extent != 1 && final_axis(order[position]) != added + position) return std::nullopt;
    if (position >= rank - 2 && extent != stretched[permutation[added + position]]) {
      return std::nullopt;
    }
  }
  return order;
}

struct Operand {
  Variable value;
  bool is_transposed;
};

// Absorbs what it can of the chain before `operand`, and emits the rest anew.
void Fold(Rewriter& rewriter, const Chain& chain, bool other_has_batch, Operand& operand,
          double& alpha) {
  Chain staying;
  Axes permutation = Ascending(operand.value.type().rank());  // Of the transpose that stays.
  for (const Instruction& instruction : chain) {
    if (SwapsMatrixAxes(instruction)) {
      operand.is_transposed = !operand.is_transposed;
      continue;
    }
    if (AbsorbScale(instruction, Side::kOperand, operand.value.dtype(), alpha)) continue;
    if (instruction.op_type() == "broadcast_to" && other_has_batch) {
      if (const std::optional<Axes> order = PermutationWithout(instruction, permutation)) {
        permutation = *order;
        continue;
      }
    }
    if (instruction.op_type() == "transpose") permutation = PermutationOf(instruction);
    staying.push_back(instruction);
  }
  if (staying.size() == chain.size()) return;

  for (const Instruction& instruction : chain) rewriter.Release(instruction.outputs().front());
  operand.value = chain.back().inputs().front();
  std::ranges::reverse(staying);
  for (const Instruction& instruction : staying) {
    Attributes attrs = instruction.attrs();
    if (instruction.op_type() == "transpose") attrs.insert_or_assign("axis", permutation);
    operand.value = rewriter.Emit(instruction.op_type(), {operand.value}, attrs);
  }
}

}  // namespace

Program FoldMatmulOperands(const Program& program, const Fetched& fetched) {
  const ChainFinder chains(program, fetched);
  Rewriter rewriter(program, fetched);
  for (const Instruction& instruction : program.instructions()) {
    if (instruction.op_type() != "matmul") {
      rewriter.Keep(instruction);
      continue;
    }
    const Variable& result = instruction.outputs().front();
    MatmulAttrs attrs(instruction);
    Operand x{instruction.inputs()[0], attrs.transpose_x};
    Operand y{instruction.inputs()[1], attrs.transpose_y};
    Fold(rewriter, chains.Before(x.value), HasBatchOf(y.value.shape(), result.shape()), x,
         attrs.alpha);
    Fold(rewriter, chains.Before(y.value), HasBatchOf(x.value.shape(), result.shape()), y,
         attrs.alpha);
    attrs.transpose_x = x.is_transposed;
    attrs.transpose_y = y.is_transposed;
    rewriter.Replace(result, rewriter.Emit("matmul", {x.value, y.value}, attrs.ToAttributes()));
  }
  return std::move(rewriter).Finish();
}

}  // namespace cinn::passes
