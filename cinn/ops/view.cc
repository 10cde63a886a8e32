// Ops that rearrange, repeat or leave out elements, and change none.
#include <algorithm>
#include <numeric>

#include "cinn/ops/families.h"
#include "cinn/ops/reduced_axes.h"
#include "cinn/ops/slicing.h"

namespace cinn::ops {
namespace {

// For the ops that keep the elements in their order.
Values DecomposeAsReshape(prim::Builder& b, const OpCall& op, const Values& in) {
  return {b.Reshape(in[0], op.def().infer(op).front().shape)};
}

Types InferReshape(const OpCall& op) {
  const TensorType& x = op.Type(0);
  Shape shape = op.Ints("shape");
  const auto refusal = [&](std::string_view why) {
    return op.Error("shape", ToString(op.Ints("shape")), " ", why, "; x is ", x);
  };
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 0) continue;
    if (axis >= x.shape.size()) throw refusal("has a 0 where x has no dimension to copy");
    shape[axis] = x.shape[axis];
  }

  if (std::ranges::count(shape, -1) > 1) throw refusal("has more than one -1");
  const auto inferred = std::ranges::find(shape, -1);
  if (inferred != shape.end()) *inferred = 1;
  if (const std::string problem = ShapeProblem(shape); !problem.empty()) throw refusal(problem);
  if (inferred != shape.end()) {
    if (NumElements(shape) == 0) throw refusal("has a -1 that could be any size");
    *inferred = x.num_elements() / NumElements(shape);
  }
  if (NumElements(shape) != x.num_elements()) throw refusal("changes the number of elements");
  return {{x.dtype, shape}};
}

// The axes that attribute `key` lists, each of which must have extent 1.
Axes UnitAxes(const OpCall& op, std::string_view key, const Shape& shape) {
  Axes axes = op.DistinctAxesOf(key, shape);
  for (const int64_t axis : axes) {
    if (shape[axis] != 1) {
      throw op.Error(key, "names axis ", axis, " of shape ", ToString(shape), ", which is not 1");
    }
  }
  return axes;
}

Types InferSqueeze(const OpCall& op) {
  const TensorType& a = op.Type(0);
  Axes axes = UnitAxes(op, "axes", a.shape);
  if (axes.empty()) {
    for (int axis = 0; axis < a.rank(); ++axis) {
      if (a.shape[axis] == 1) axes.push_back(axis);
    }
  }
  return {{a.dtype, DropAxes(a.shape, axes)}};
}

Types InferExpandDims(const OpCall& op) {
  TensorType result = op.Type(0);
  Axes axes = op.Ints("axes");
  const int64_t rank = result.rank() + std::ssize(axes);
  if (rank > kMaxRank)
    throw op.Error("axes", "gives ", result, " more than ", kMaxRank, " dimensions");
  for (int64_t& axis : axes) {
    if (axis < -rank || axis >= rank) {
      throw op.Error("axes", "holds axis ", axis, ", but the result for ", result, " has rank ",
                     rank);
    }
    if (axis < 0) axis += rank;
  }
  std::ranges::sort(axes);
  if (std::ranges::adjacent_find(axes) != axes.end()) {
    throw op.Error("axes", "names a position twice: ", ToString(op.Ints("axes")));
  }
  for (const int64_t axis : axes) result.shape.insert(result.shape.begin() + axis, 1);
  return {result};
}

Types InferTranspose(const OpCall& op) {
  const TensorType& x = op.Type(0);
  TensorType result{x.dtype, {}};
  for (const int64_t axis : op.DistinctAxesOf("axis", x.shape))
    result.shape.push_back(x.shape[axis]);
  if (result.rank() != x.rank()) {
    throw op.Error("axis", "must list every axis of ", x, ", got ", ToString(op.Ints("axis")));
  }
  return {result};
}

Values DecomposeTranspose(prim::Builder& b, const OpCall& op, const Values& in) {
  const Shape shape = InferTranspose(op).front().shape;
  const Axes sources = op.AxesOf("axis", op.Type(0).shape);
  std::vector<Index> coordinates(shape.size());
  for (int axis = 0; axis < shape.size(); ++axis) {
    coordinates[sources[axis]] = Index::Variable(axis, shape[axis]);
  }
  return {b.View(in[0], shape, std::move(coordinates))};
}

// Axis i of x becomes axis axes[i] of `shape`.
struct Stretch {
  Shape shape;
  Axes axes;
};

Axes BroadcastAxes(const OpCall& op, const Shape& shape) {
  const TensorType& x = op.Type(0);
  if (op.Has("broadcast_axes")) {
    Axes axes = op.DistinctAxesOf("broadcast_axes", shape);
    if (axes.size() != x.shape.size()) {
      throw op.Error("broadcast_axes", "needs one entry for each axis of ", x, ", got ",
                     ToString(axes));
    }
    return axes;
  }
  if (shape.size() < x.shape.size()) {
    throw op.Error("out_shape", ToString(shape), " has fewer dimensions than x, ", x);
  }
  // CINN sends a vector to the first dimension of its length, and callers rely on it.
  if (x.rank() == 1 && x.shape[0] > 1) {
    const auto match = std::ranges::find(shape, x.shape[0]);
    if (match != shape.end()) return {match - shape.begin()};
  }
  Axes trailing(x.shape.size());
  std::iota(trailing.begin(), trailing.end(), shape.size() - x.shape.size());
  return trailing;
}

Stretch ReadStretch(const OpCall& op) {
  const TensorType& x = op.Type(0);
  const Shape& asked = op.Ints("out_shape");
  Stretch stretch{asked, BroadcastAxes(op, asked)};
  for (int axis = 0; axis < x.rank(); ++axis) {
    int64_t& extent = stretch.shape[stretch.axes[axis]];
    if (extent == -1) extent = x.shape[axis];  // As in Paddle.
    if (x.shape[axis] != 1 && x.shape[axis] != extent) {
      throw op.Error("out_shape", ToString(asked), " has ", extent, " at axis ", stretch.axes[axis],
                     ", to which axis ", axis, " of ", x, " cannot stretch");
    }
  }
  if (const std::string problem = ShapeProblem(stretch.shape); !problem.empty()) {
    throw op.Error("out_shape", problem, ": ", ToString(asked));
  }
  return stretch;
}

Types InferBroadcast(const OpCall& op) { return {{op.Type(0).dtype, ReadStretch(op).shape}}; }

Values DecomposeBroadcast(prim::Builder& b, const OpCall& op, const Values& in) {
  const Stretch stretch = ReadStretch(op);
  return {b.Broadcast(in[0], stretch.shape, stretch.axes)};
}

Types InferSlice(const OpCall& op) {
  const Shape shape = ShapeOf(ReadSlice(op));
  const Axes dropped = UnitAxes(op, "decrease_axis", shape);
  return {{op.Type(0).dtype, dropped.empty() ? shape : DropAxes(shape, dropped)}};
}

Values DecomposeSlice(prim::Builder& b, const OpCall& op, const Values& in) {
  const std::vector<Run> runs = ReadSlice(op);
  const Shape shape = ShapeOf(runs);
  std::vector<Index> coordinates = prim::AxisVariables(shape);
  for (size_t axis = 0; axis < runs.size(); ++axis) {
    coordinates[axis] = coordinates[axis] * runs[axis].stride + runs[axis].first;
  }
  return DecomposeAsReshape(b, op, {b.View(in[0], shape, std::move(coordinates))});
}

Types InferReverse(const OpCall& op) {
  op.AxesOf("axis", op.Type(0).shape);
  return {op.Type(0)};
}

Values DecomposeReverse(prim::Builder& b, const OpCall& op, const Values& in) {
  const Shape& shape = op.Type(0).shape;
  std::vector<Index> coordinates = prim::AxisVariables(shape);
  for (const int64_t axis : op.AxesOf("axis", shape)) {
    coordinates[axis] = Index(shape[axis] - 1) - coordinates[axis];
  }
  return {b.View(in[0], shape, std::move(coordinates))};
}

constexpr OpDef View(std::string_view name, std::string_view operand, decltype(OpDef::infer) infer,
                     decltype(OpDef::decompose) decompose) {
  return {.name = name,
          .operands = {operand},
          .halves = Halves::kKeep,
          .infer = infer,
          .decompose = decompose};
}

constexpr OpDef kOps[] = {
    View("reshape", "x", InferReshape, DecomposeAsReshape),
    View("squeeze", "a", InferSqueeze, DecomposeAsReshape),
    View("expand_dims", "x", InferExpandDims, DecomposeAsReshape),
    View("transpose", "x", InferTranspose, DecomposeTranspose),
    View("broadcast_to", "x", InferBroadcast, DecomposeBroadcast),
    View("slice", "x", InferSlice, DecomposeSlice),
    View("reverse", "x", InferReverse, DecomposeReverse),
    View("flip", "x", InferReverse, DecomposeReverse),
};

}  // namespace

std::span<const OpDef> ViewOps() { return kOps; }

}  // namespace cinn::ops
