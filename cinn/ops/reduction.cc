// Ops that combine all the elements along some axes.
#include "cinn/ops/families.h"
#include "cinn/ops/mean.h"
#include "cinn/ops/reduced_axes.h"

namespace cinn::ops {
namespace {

using enum ScalarOp;

Shape ReducedShape(const OpCall& op) {
  Shape shape = op.Type(0).shape;
  const Axes axes = ReducedAxes(op, "axis");
  if (!op.Flag("keepdim") || shape.empty()) return DropAxes(shape, axes);
  for (const int64_t axis : axes) shape[axis] = 1;
  return shape;
}

Types InferReduction(const OpCall& op) { return {{op.Type(0).dtype, ReducedShape(op)}}; }

Types InferExtremum(const OpCall& op) {
  for (const int64_t axis : ReducedAxes(op, "axis")) {
    if (op.Type(0).shape[axis] == 0) {
      throw op.Error("x", "is ", op.Type(0), ", which has no element to choose along axis ", axis);
    }
  }
  return InferReduction(op);
}

template <ScalarOp Combiner>
constexpr OpDef Reduction(std::string_view name, DTypeSet dtypes) {
  const auto decompose = [](prim::Builder& b, const OpCall& op, const Values& in) -> Values {
    return {b.Reshape(b.Reduce(Combiner, in[0], ReducedAxes(op, "axis")), ReducedShape(op))};
  };
  return {.name = name,
          .operands = {"x"},
          .dtypes = dtypes,
          .infer = Combiner == kMax || Combiner == kMin ? InferExtremum : InferReduction,
          .decompose = decompose};
}

Values DecomposeMean(prim::Builder& b, const OpCall& op, const Values& in) {
  return {b.Reshape(MeanKeepingDims(in[0], ReducedAxes(op, "axis")), ReducedShape(op))};
}

constexpr OpDef kOps[] = {
    Reduction<kAdd>("reduce_sum", kNumbers),
    Reduction<kMul>("reduce_prod", kNumbers),
    Reduction<kMax>("reduce_max", kNumbers),
    Reduction<kMin>("reduce_min", kNumbers),
    Reduction<kAnd>("reduce_all", kBoolOnly),
    Reduction<kOr>("reduce_any", kBoolOnly),
    {.name = "reduce_mean",
     .operands = {"x"},
     .dtypes = kFloats,
     .infer = InferReduction,
     .decompose = DecomposeMean},
};

}  // namespace

std::span<const OpDef> ReductionOps() { return kOps; }

}  // namespace cinn::ops
