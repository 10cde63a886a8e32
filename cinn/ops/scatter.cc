// Ops that update the slices of a tensor that an index names.
#include "cinn/ops/around_axis.h"
#include "cinn/ops/families.h"

namespace cinn::ops {
namespace {

using prim::Value;

Types InferScatter(const OpCall& op) {
  const TensorType& x = op.Type(0);
  const TensorType& updates = op.Type(1);
  const TensorType& index = op.Type(2);
  if (x.rank() == 0) throw op.Error("x", "must have an axis, got ", x);
  const AroundAxis view(op);
  op.CheckSameDType(1, 0);
  if (!IsInteger(index.dtype) || index.rank() != 1) {
    throw op.Error("index", "must be a 1-D tensor of integers, got ", index);
  }
  Shape expected = x.shape;
  expected[view.axis] = index.shape[0];
  if (updates.shape != expected) {
    throw op.Error("updates", "must have shape ", ToString(expected),
                   ", that of x with the length ", "of index on axis ", view.axis, ", got ",
                   updates);
  }
  if (view.n == 0 && updates.num_elements() > 0) {
    throw IndexOutOfRange(
        op.Error("index", "cannot be in range, since axis ", view.axis, " of ", x, " is empty")
            .what());
  }
  return {x};
}

template <bool kAdds>
Values DecomposeScatter(prim::Builder& b, const OpCall& op, const Values& in) {
  if (in[1].type().num_elements() == 0) return {in[0]};
  const AroundAxis view(op);
  const Value x = b.Reshape(in[0], {view.outer, view.n, view.inner});
  const Value updates = b.Reshape(in[1], {view.outer, in[2].shape()[0], view.inner});
  // The routine reads the index as it is, because an int64 copy could be larger than all the other
  // tensors together. Its last operand only keeps the check in the graph.
  const Value checked = b.CheckIndex(in[2], view.n, "index", prim::Negatives::kCountFromEnd);
  const Values operands = {x, updates, in[2], b.Reduce(ScalarOp::kMax, checked, {0})};
  return {b.Reshape(b.Call(prim::Scatter{.adds = kAdds}, operands, x.type()), in[0].shape())};
}

constexpr OpDef kOps[] = {
    {.name = "scatter_assign",
     .operands = {"x", "updates", "index"},
     .halves = Halves::kKeep,
     .infer = InferScatter,
     .decompose = DecomposeScatter<false>},
    {.name = "scatter_add",
     .operands = {"x", "updates", "index"},
     .dtypes = kNumbers,
     .infer = InferScatter,
     .decompose = DecomposeScatter<true>},
};

}  // namespace

std::span<const OpDef> ScatterOps() { return kOps; }

}  // namespace cinn::ops
