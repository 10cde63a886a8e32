#include "cinn/passes/inspection.h"
#include "cinn/passes/rewriter.h"

namespace cinn::passes {
namespace {

// Each element of their result is one of their operand's, converted to the result's dtype.
constexpr std::string_view kMovingOps[] = {"broadcast_to", "cast",    "expand_dims", "flip",
                                           "identity",     "repeat",  "reshape",     "reverse",
                                           "slice",        "squeeze", "transpose"};

// Rounds and wraps as the op does. float64 is wide enough for a float32 step to round only once.
Scalar Scaled(Scalar x, const OpCall& scale) {
  const DType dtype = IsHalf(x.dtype()) ? kFloat32 : x.dtype();
  const Scalar factor = scale.Number("scale").CastTo(dtype);
  const Scalar bias = scale.Number("bias").CastTo(dtype);
  const auto times = [&](Scalar value) {
    if (IsFloat(dtype)) return Scalar(value.ToDouble() * factor.ToDouble()).CastTo(dtype);
    return Scalar::FromBits(dtype, value.bits() * factor.bits());
  };
  const auto plus = [&](Scalar value) {
    if (IsFloat(dtype)) return Scalar(value.ToDouble() + bias.ToDouble()).CastTo(dtype);
    return Scalar::FromBits(dtype, value.bits() + bias.bits());
  };
  return scale.Flag("bias_after_scale") ? plus(times(x)) : times(plus(x));
}

}  // namespace

Program FoldIntoFills(const Program& program, const Fetched& fetched) {
  Rewriter rewriter(program, fetched);
  for (const Instruction& instruction : program.instructions()) {
    const bool is_scale = instruction.op_type() == "scale";
    const std::optional<Instruction> fill =
        is_scale || IsOneOf(instruction, kMovingOps)
            ? rewriter.Producer(instruction.inputs().front(), "fill_constant")
            : std::nullopt;
    if (!fill) {
      rewriter.Keep(instruction);
      continue;
    }
    const Variable& operand = instruction.inputs().front();
    const Variable& result = instruction.outputs().front();
    Scalar value = CallOf(*fill).Number("value").CastTo(operand.dtype());
    if (is_scale) value = Scaled(value, CallOf(instruction));
    const Attributes attrs = {{"shape", result.shape()},
                              {"value", value.CastTo(result.dtype())},
                              {"dtype", result.dtype()}};
    rewriter.Replace(result, rewriter.Emit("fill_constant", {}, attrs));
    rewriter.Release(operand);
  }
  return std::move(rewriter).Finish();
}

}  // namespace cinn::passes
