// Ops that read at positions given by a tensor.
#include <numeric>

#include "cinn/ops/families.h"
#include "cinn/ops/single_axis.h"

namespace cinn::ops {
namespace {

using prim::Negatives;
using prim::Value;

// The second operand, which holds the indices.
const TensorType& IndexType(const OpCall& op) {
  const TensorType& index = op.Type(1);
  if (!IsInteger(index.dtype)) {
    throw op.Error(op.OperandName(1), "must be integer, got ", index, "; cast it first");
  }
  return index;
}

// Refuses indices into an axis of the first operand that has no elements.
void CheckCanIndex(const OpCall& op, int64_t axis) {
  if (op.Type(0).shape[axis] > 0 || op.Type(1).num_elements() == 0) return;
  throw IndexOutOfRange(op.Error(op.OperandName(1), "holds indices into axis ", axis, " of ",
                                 op.Type(0), ", which is empty")
                            .what());
}

// The slices of x at `indices`, which share one shape and stand for x's axes from `axis` on.
Value Take(prim::Builder& b, Value x, int64_t axis, const Shape& listed, const Values& indices) {
  Shape shape = x.shape();
  const auto replaced = shape.begin() + axis;
  shape.insert(shape.erase(replaced, replaced + std::ssize(indices)), listed.begin(), listed.end());
  Axes index_axes(listed.size());
  std::iota(index_axes.begin(), index_axes.end(), axis);

  const std::vector<Index> position = prim::AxisVariables(shape);
  std::vector<prim::Coordinate> coordinates(position.begin(), position.begin() + axis);
  for (const Value& index : indices)
    coordinates.emplace_back(b.Broadcast(index, shape, index_axes));
  coordinates.insert(coordinates.end(), position.begin() + axis + std::ssize(listed),
                     position.end());
  return b.Gather(x, shape, coordinates);
}

Types InferGather(const OpCall& op) {
  TensorType result = op.Type(0);
  const TensorType& index = IndexType(op);
  const int64_t axis = ReadAxis(op, result.rank());
  CheckCanIndex(op, axis);
  if (index.rank() == 1) {
    result.shape[axis] = index.shape.front();
    return {result};
  }
  if (index.rank() != result.rank()) {
    throw op.Error("index", "must be 1-D or have the rank of ", result, ", got ", index);
  }
  for (int other = 0; other < result.rank(); ++other) {
    int64_t& extent = result.shape[other];
    if (other == axis || extent == 1) {
      extent = index.shape[other];
    } else if (index.shape[other] != 1 && index.shape[other] != extent) {
      throw op.Error("index", index, " does not broadcast to ", op.Type(0), " along axis ", other);
    }
  }
  return {result};
}

Values DecomposeGather(prim::Builder& b, const OpCall& op, const Values& in) {
  const TensorType& x = op.Type(0);
  const int64_t axis = ReadAxis(op, x.rank());
  const Value index = b.CheckIndex(in[1], x.shape[axis], "index", Negatives::kCountFromEnd);
  if (op.Type(1).rank() != 1) return {b.TakeAlongAxis(in[0], index, axis)};
  return {Take(b, in[0], axis, index.shape(), {index})};
}

Shape WithoutLastAxis(Shape shape) {
  shape.pop_back();
  return shape;
}

// x[..., position]
Value Component(prim::Builder& b, Value x, int64_t position) {
  const Shape shape = WithoutLastAxis(x.shape());
  std::vector<Index> coordinates = prim::AxisVariables(shape);
  coordinates.emplace_back(position);
  return b.View(x, shape, std::move(coordinates));
}

Types InferGatherNd(const OpCall& op) {
  const TensorType& x = op.Type(0);
  const TensorType& index = IndexType(op);
  if (index.rank() == 0 || index.shape.back() > x.rank()) {
    throw op.Error("index", "must have a last dimension of at most the rank of ", x, ", got ",
                   index);
  }
  for (int64_t axis = 0; axis < index.shape.back(); ++axis) CheckCanIndex(op, axis);
  Shape shape = WithoutLastAxis(index.shape);
  shape.insert(shape.end(), x.shape.begin() + index.shape.back(), x.shape.end());
  return {{x.dtype, shape}};
}

Values DecomposeGatherNd(prim::Builder& b, const OpCall& op, const Values& in) {
  const Shape& index = op.Type(1).shape;
  Values indices;
  for (int64_t axis = 0; axis < index.back(); ++axis) {
    indices.push_back(b.CheckIndex(Component(b, in[1], axis), op.Type(0).shape[axis], "index",
                                   Negatives::kCountFromEnd));
  }
  return {Take(b, in[0], 0, WithoutLastAxis(index), indices)};
}

constexpr int64_t kNoPadding = -1;

Types InferLookupTable(const OpCall& op) {
  const TensorType& table = op.Type(0);
  const TensorType& ids = IndexType(op);
  if (table.rank() != 2) throw op.Error("table", "must be a matrix, got ", table);
  if (ids.rank() == 0 || ids.shape.back() != 1) {
    throw op.Error("ids", "must have a last dimension of 1, got ", ids);
  }
  CheckCanIndex(op, 0);
  const int64_t padding = op.Int("padding_idx");
  const int64_t rows = table.shape.front();
  if (padding != kNoPadding && (padding < -rows || padding >= rows)) {
    throw op.Error("padding_idx", "must be -1 or a row of ", table, ", got ", padding);
  }
  Shape shape = ids.shape;
  shape.back() = table.shape.back();
  return {{table.dtype, shape}};
}

Values DecomposeLookupTable(prim::Builder& b, const OpCall& op, const Values& in) {
  const int64_t rows = op.Type(0).shape.front();
  const Value ids = b.CheckIndex(in[1], rows, "ids", Negatives::kRefuse);
  const Value found = Take(b, in[0], 0, WithoutLastAxis(ids.shape()), {Component(b, ids, 0)});
  const int64_t padding = op.Int("padding_idx");
  if (padding == kNoPadding) return {found};
  // Other negative rows count from the end, as in Paddle.
  const Value is_padding =
      Equal(b.Broadcast(ids, found.shape()), padding < 0 ? padding + rows : padding);
  return {Select(is_padding, 0, found)};
}

Types InferOneHot(const OpCall& op) {
  for (const int value : {1, 2}) {
    if (op.Type(value).num_elements() == 1) continue;
    throw op.Error(op.OperandName(value), "must have one element, got ", op.Type(value));
  }
  const int64_t depth = op.Int("depth");
  if (depth < 0) throw op.Error("depth", "must not be negative, got ", depth);
  Shape shape = op.Type(0).shape;
  shape.insert(shape.begin() + ReadAxis(op, op.Type(0).rank() + 1), depth);
  return {{op.DTypeAttr("dtype"), shape}};
}

Values DecomposeOneHot(prim::Builder& b, const OpCall& op, const Values& in) {
  const TensorType result = InferOneHot(op).front();
  const int64_t axis = ReadAxis(op, result.rank());
  Shape padded = result.shape;
  padded[axis] = 1;
  // A uint64 beyond int64 turns negative, and matches no position either.
  const Value index = b.Reshape(b.Cast(in[0], kInt64), padded);
  const Value position = b.Broadcast(b.Iota(result.shape[axis]), result.shape, {axis});
  const auto as_result = [&](Value value) { return b.Reshape(b.Cast(value, result.dtype), {}); };
  return {Select(Equal(index, position), as_result(in[1]), as_result(in[2]))};
}

constexpr OpDef kOps[] = {
    {.name = "gather",
     .operands = {"x", "index"},
     .halves = Halves::kKeep,
     .infer = InferGather,
     .decompose = DecomposeGather},
    {.name = "gather_nd",
     .operands = {"x", "index"},
     .halves = Halves::kKeep,
     .infer = InferGatherNd,
     .decompose = DecomposeGatherNd},
    {.name = "lookup_table",
     .operands = {"table", "ids"},
     .halves = Halves::kKeep,
     .infer = InferLookupTable,
     .decompose = DecomposeLookupTable},
    {.name = "one_hot",
     .operands = {"indices", "on_value", "off_value"},
     .dtypes = kIntegers,
     .halves = Halves::kKeep,
     .infer = InferOneHot,
     .decompose = DecomposeOneHot},
};

}  // namespace

std::span<const OpDef> GatherOps() { return kOps; }

}  // namespace cinn::ops
