// Each expansion takes the steps of the op's own decomposition, so that it rounds alike.
#include <algorithm>
#include <cstdint>
#include <numbers>

#include "cinn/ops/broadcasting.h"
#include "cinn/passes/arithmetic.h"
#include "cinn/passes/expand_batch_norms.h"
#include "cinn/passes/explicit_broadcasts.h"
#include "cinn/passes/inspection.h"
#include "cinn/passes/widening.h"

namespace cinn::passes {
namespace {

Variables ExpandRelu(Rewriter& rewriter, const OpCall& /*op*/, const Variables& in) {
  return {Arithmetic(rewriter).Relu(in[0])};
}

Variables ExpandReluGrad(Rewriter& rewriter, const OpCall& /*op*/, const Variables& in) {
  const Variable zeros = rewriter.Emit(
      "fill_constant", {}, {{"shape", in[0].shape()}, {"value", 0}, {"dtype", in[0].dtype()}});
  const Variable is_positive = Arithmetic(rewriter).Binary("greater_than", in[1], zeros);
  return {rewriter.Emit("select", {is_positive, in[0], zeros})};
}

Variables ExpandGelu(Rewriter& rewriter, const OpCall& /*op*/, const Variables& in) {
  Arithmetic math(rewriter);
  const Variable half = math.Scale(in[0], 0.5);
  const Variable erf = math.Unary("erf", math.Scale(in[0], std::numbers::sqrt2 / 2));
  return {math.Multiply(half, math.Scale(erf, 1, 1))};
}

Variables ExpandSoftmax(Rewriter& rewriter, const OpCall& op, const Variables& in) {
  Arithmetic math(rewriter);
  const Variable& x = in[0];
  // reduce_max refuses an empty axis, and turns shape [] into [1].
  if (x.type().num_elements() == 0) return {math.Unary("identity", x)};
  if (x.shape().empty()) return {math.Unary("exp", math.Subtract(x, x))};
  const auto reduce = [&](std::string_view name, const Variable& value) {
    return math.Reduce(name, value, op.Ints("axes"), /*keepdim=*/true);
  };
  const Variable e = math.Unary("exp", math.Subtract(x, reduce("reduce_max", x)));
  return {math.Multiply(e, math.Unary("reciprocal", reduce("reduce_sum", e)))};
}

Variables ExpandSum(Rewriter& rewriter, const OpCall& /*op*/, const Variables& in) {
  Arithmetic math(rewriter);
  if (in.size() == 1) return {math.Unary("identity", in[0])};
  Variable sum = in[0];
  for (size_t operand = 1; operand < in.size(); ++operand) sum = math.Add(sum, in[operand]);
  return {sum};
}

// Sums `dout` along the axes on which an operand of `shape`, lined up as `padded`, was stretched.
Variable SumToShape(Rewriter& rewriter, const Variable& dout, const Shape& padded,
                    const Shape& shape) {
  Arithmetic math(rewriter);
  if (shape == dout.shape()) return math.Unary("identity", dout);
  // reshape would read an extent of 0 as "copy".
  if (NumElements(shape) == 0) {
    return rewriter.Emit("fill_constant", {},
                         {{"shape", shape}, {"value", 0}, {"dtype", dout.dtype()}});
  }
  Axes stretched;
  for (int64_t axis = 0; axis < std::ssize(padded); ++axis) {
    if (padded[axis] != dout.shape()[axis]) stretched.push_back(axis);
  }
  const Variable sum = stretched.empty() ? dout : math.Reduce("reduce_sum", dout, stretched);
  return sum.shape() == shape ? sum : rewriter.Emit("reshape", {sum}, {{"shape", shape}});
}

Variables ExpandAddGrad(Rewriter& rewriter, const OpCall& op, const Variables& in) {
  const ops::Alignment alignment = ops::Align(op, 1, 2, op.Int("axis"));
  return {SumToShape(rewriter, in[0], alignment.x, in[1].shape()),
          SumToShape(rewriter, in[0], alignment.y, in[2].shape())};
}

Variables ExpandTopK(Rewriter& rewriter, const OpCall& op, const Variables& in) {
  const Attributes order = {{"axis", op.Int("axis")}, {"is_ascend", !op.Flag("largest")}};
  const auto first_k = [&](const Variable& sorted) {
    const Attributes range = {
        {"axes", Axes{op.Int("axis")}}, {"starts", Axes{0}}, {"ends", Axes{op.Int("k")}},
        {"infer_flags", Axes()},        {"strides", Axes()}, {"decrease_axis", Axes()}};
    return rewriter.Emit("slice", {sorted}, range);
  };
  return {first_k(rewriter.Emit("sort", in, order)),
          rewriter.Cast(first_k(rewriter.Emit("argsort", in, order)), kInt64)};
}

struct Expansion {
  std::string_view op;
  Variables (*expand)(Rewriter&, const OpCall&, const Variables&);
  // It has several steps that round, between which halves must stay float32.
  bool widens = false;
};

constexpr Expansion kExpansions[] = {
    {"relu", ExpandRelu},
    {"relu_grad", ExpandReluGrad},
    {"elementwise_add_grad", ExpandAddGrad},
    {"top_k", ExpandTopK},
    {.op = "gelu", .expand = ExpandGelu, .widens = true},
    {.op = "softmax", .expand = ExpandSoftmax, .widens = true},
    {.op = "sum", .expand = ExpandSum, .widens = true},
    {.op = "batchnorm", .expand = ExpandBatchNorm, .widens = true},
    {.op = "batch_norm_grad", .expand = ExpandBatchNormGrad, .widens = true},
};

// A batch norm of both float32 and float64, and a top_k with no axis to slice or with one too long
// for argsort's int32.
bool MustStayWhole(const Instruction& instruction) {
  const auto is_float64 = [](const Variable& operand) { return operand.dtype() == kFloat64; };
  if (is_float64(instruction.inputs().front()) != is_float64(instruction.inputs().back()))
    return true;
  if (instruction.op_type() != "top_k") return false;
  const Shape& shape = instruction.inputs().front().shape();
  return shape.empty() || std::ranges::max(shape) > INT32_MAX;
}

void Expand(Rewriter& rewriter, const Instruction& instruction, const Expansion& expansion) {
  const auto expand = [&](const Variables& operands) {
    return expansion.expand(rewriter, CallOf(instruction), operands);
  };
  if (expansion.widens) {
    ReplaceWidened(rewriter, instruction, expand);
    return;
  }
  const Variables results = expand(instruction.inputs());
  for (size_t i = 0; i < results.size(); ++i)
    rewriter.Replace(instruction.outputs()[i], results[i]);
}

}  // namespace

Program ExpandComposites(const Program& program, const Fetched& fetched) {
  Rewriter rewriter(program, fetched);
  for (const Instruction& instruction : program.instructions()) {
    const Expansion* expansion =
        std::ranges::find(kExpansions, instruction.op_type(), &Expansion::op);
    if (instruction.op_type() == "elementwise_add") {
      KeepWithExplicitBroadcasts(rewriter, instruction);
    } else if (expansion != std::end(kExpansions) && !MustStayWhole(instruction)) {
      Expand(rewriter, instruction, *expansion);
    } else {
      rewriter.Keep(instruction);
    }
  }
  return std::move(rewriter).Finish();
}

}  // namespace cinn::passes
