// The positions of maxima and minima.
#include <limits>

#include "cinn/ops/families.h"
#include "cinn/ops/reduced_axes.h"

namespace cinn::ops {
namespace {

using enum ScalarOp;
using prim::Value;

// As in the reductions, a 0-D operand counts as having one element along axis 0.
Shape SearchedShape(const OpCall& op) {
  return op.Type(0).shape.empty() ? Shape{1} : op.Type(0).shape;
}

int64_t SearchedAxis(const OpCall& op) {
  const int64_t rank = std::ssize(SearchedShape(op));
  const int64_t axis = op.Int("axis");
  if (axis < -rank || axis >= rank) {
    throw op.Error("axis", "is ", axis, ", which is out of range for ", op.Type(0));
  }
  return axis < 0 ? axis + rank : axis;
}

Types InferPosition(const OpCall& op) {
  Shape shape = SearchedShape(op);
  const int64_t axis = SearchedAxis(op);
  if (shape[axis] == 0) {
    throw op.Error("x", "is ", op.Type(0), ", which has no element to choose along axis ", axis);
  }
  if (shape[axis] - 1 > std::numeric_limits<int32_t>::max()) {
    throw op.Error("x", "is ", op.Type(0), ", which is too long along axis ", axis,
                   " for an int32 index");
  }
  shape[axis] = 1;
  return {{kInt32, op.Flag("keep_dim") ? shape : DropAxes(shape, {axis})}};
}

// The extreme value, then the least position that holds it. Both reductions are exact, so neither
// depends on the order that a schedule takes.
template <ScalarOp Extreme>
Values DecomposePosition(prim::Builder& b, const OpCall& op, const Values& in) {
  const Shape shape = SearchedShape(op);
  const int64_t axis = SearchedAxis(op);
  const Value x = b.Reshape(in[0], shape);
  Value is_extreme = Equal(x, b.ReduceKeepingDims(Extreme, x, {axis}));
  // A NaN makes the extreme NaN, which equals nothing.
  if (IsFloat(x.dtype())) is_extreme = is_extreme | NotEqual(x, x);
  const Value position = b.Broadcast(b.Cast(b.Iota(shape[axis]), kInt32), shape, {axis});
  const Value first = b.Reduce(kMin, Select(is_extreme, position, shape[axis] - 1), {axis});
  return {b.Reshape(first, InferPosition(op).front().shape)};
}

template <ScalarOp Extreme>
constexpr OpDef Position(std::string_view name) {
  return {.name = name,
          .operands = {"x"},
          .dtypes = kNumbers,
          .infer = InferPosition,
          .decompose = DecomposePosition<Extreme>};
}

constexpr OpDef kOps[] = {Position<kMax>("argmax"), Position<kMin>("argmin")};

}  // namespace

std::span<const OpDef> ExtremumOps() { return kOps; }

}  // namespace cinn::ops
