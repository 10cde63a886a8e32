// Sorting, selection and running sums.
#include <algorithm>
#include <limits>
#include <tuple>

#include "cinn/ops/around_axis.h"
#include "cinn/ops/families.h"

namespace cinn::ops {
namespace {

using prim::Value;

constexpr int64_t kMaxInt32 = std::numeric_limits<int32_t>::max();

// The sorting routines take [rows, n], with the axis last.
Value ToRows(Value x, const AroundAxis& view) {
  prim::Builder& b = x.builder();
  const Value split = b.Reshape(x, {view.outer, view.n, view.inner});
  const Value moved = b.Broadcast(split, {view.outer, view.inner, view.n}, {0, 2, 1});
  return b.Reshape(moved, {view.outer * view.inner, view.n});
}

Value FromRows(Value rows, const AroundAxis& view, const Shape& shape) {
  prim::Builder& b = rows.builder();
  const int64_t length = rows.shape()[1];
  const Value split = b.Reshape(rows, {view.outer, view.inner, length});
  return b.Reshape(b.Broadcast(split, {view.outer, length, view.inner}, {0, 2, 1}), shape);
}

Types InferSort(const OpCall& op) {
  std::ignore = AroundAxis(op);
  op.Flag("is_ascend");
  return {op.Type(0)};
}

Values DecomposeSort(prim::Builder& b, const OpCall& op, const Values& in) {
  const AroundAxis view(op);
  const Value rows = ToRows(in[0], view);
  const prim::Sort sort{.is_descending = !op.Flag("is_ascend")};
  return {FromRows(b.Call(sort, {rows}, rows.type()), view, in[0].shape())};
}

Types InferArgSort(const OpCall& op) {
  if (AroundAxis(op).n > kMaxInt32 + 1) {
    throw op.Error("operand", "is ", op.Type(0),
                   ", whose axis is too long for int32 indices; top_k gives int64 ones");
  }
  op.Flag("is_ascend");
  return Types(2, {kInt32, op.Type(0).shape});
}

// The inverse of the permutation in each row.
Value Invert(Value order) {
  prim::Builder& b = order.builder();
  const Shape shape = order.shape();
  const int64_t count = NumElements(shape);
  const DType wide = count > kMaxInt32 ? kInt64 : kInt32;
  const Value row_starts = b.Cast(b.Broadcast(b.Iota(shape[0]) * shape[1], shape, {0}), wide);
  const Value destinations = b.Reshape(row_starts + b.Cast(order, wide), {count});
  const Value ranks = b.Broadcast(b.Cast(b.Iota(shape[1]), kInt32), shape);
  const TensorType flat{kInt32, {1, count, 1}};
  const Values operands = {b.Fill(flat, 0), b.Reshape(ranks, flat.shape), destinations};
  return b.Reshape(b.Call(prim::Scatter{.adds = false}, operands, flat), shape);
}

Values DecomposeArgSort(prim::Builder& b, const OpCall& op, const Values& in) {
  const AroundAxis view(op);
  const Value rows = ToRows(in[0], view);
  const prim::ArgSort sort{.is_descending = !op.Flag("is_ascend")};
  const Value order = b.Call(sort, {rows}, {kInt32, rows.shape()});
  return {FromRows(order, view, in[0].shape()), FromRows(Invert(order), view, in[0].shape())};
}

int64_t NumChosen(const OpCall& op) {
  const int64_t k = op.Int("k");
  if (k < 0) throw op.Error("k", "must not be negative, got ", k);
  return std::min(k, AroundAxis(op).n);
}

Shape ChosenShape(const OpCall& op) {
  Shape shape = op.Type(0).shape;
  const int64_t k = NumChosen(op);
  if (shape.empty()) return k == 0 ? Shape{0} : shape;
  shape[AroundAxis(op).axis] = k;
  return shape;
}

Types InferTopK(const OpCall& op) {
  op.Flag("largest");
  return {{op.Type(0).dtype, ChosenShape(op)}, {kInt64, ChosenShape(op)}};
}

Values DecomposeTopK(prim::Builder& b, const OpCall& op, const Values& in) {
  const AroundAxis view(op);
  const Value rows = ToRows(in[0], view);
  const prim::ArgSort sort{.is_descending = op.Flag("largest")};
  const Value best = b.Call(sort, {rows}, {kInt64, {rows.shape()[0], NumChosen(op)}});
  const Shape shape = ChosenShape(op);
  return {FromRows(b.TakeAlongAxis(rows, best, 1), view, shape), FromRows(best, view, shape)};
}

prim::RunningSum RunningSumOf(const OpCall& op) {
  return {.is_exclusive = op.Flag("exclusive"), .is_reversed = op.Flag("reverse")};
}

Types InferCumsum(const OpCall& op) {
  std::ignore = AroundAxis(op);
  RunningSumOf(op);
  return {op.Type(0)};
}

Values DecomposeCumsum(prim::Builder& b, const OpCall& op, const Values& in) {
  const AroundAxis view(op);
  const Value x = b.Reshape(in[0], {view.outer, view.n, view.inner});
  return {b.Reshape(b.Call(RunningSumOf(op), {x}, x.type()), in[0].shape())};
}

constexpr OpDef kOps[] = {
    {.name = "sort",
     .operands = {"operand"},
     .dtypes = kNumbers,
     .halves = Halves::kKeep,
     .infer = InferSort,
     .decompose = DecomposeSort},
    {.name = "argsort",
     .operands = {"operand"},
     .dtypes = kNumbers,
     .halves = Halves::kKeep,
     .infer = InferArgSort,
     .decompose = DecomposeArgSort},
    {.name = "top_k",
     .operands = {"x"},
     .dtypes = kNumbers,
     .halves = Halves::kKeep,
     .infer = InferTopK,
     .decompose = DecomposeTopK},
    {.name = "cumsum",
     .operands = {"x"},
     .dtypes = kNumbers,
     .infer = InferCumsum,
     .decompose = DecomposeCumsum},
};

}  // namespace

std::span<const OpDef> OrderingOps() { return kOps; }

}  // namespace cinn::ops
