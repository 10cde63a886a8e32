// Ops that put tensors together or take them apart.
#include <algorithm>

#include "cinn/ops/families.h"
#include "cinn/ops/single_axis.h"
#include "cinn/ops/slicing.h"

namespace cinn::ops {
namespace {

Types InferConcat(const OpCall& op) {
  const TensorType& first = op.Type(0);
  const int64_t axis = ReadAxis(op, first.rank());
  TensorType result = first;
  for (int operand = 1; operand < op.num_operands(); ++operand) {
    op.CheckSameDType(operand, 0);
    const TensorType& piece = op.Type(operand);
    Shape expected = first.shape;
    if (piece.rank() == first.rank()) expected[axis] = piece.shape[axis];
    if (piece.shape != expected) {
      throw op.Error(op.OperandName(operand), "may differ from ", first, " only along axis ", axis,
                     ", got ", piece);
    }
    result.shape[axis] += piece.shape[axis];
    if (result.shape[axis] > kMaxElements) throw op.Error("xs", "holds more than 2^48 elements");
  }
  return {result};
}

Values DecomposeConcat(prim::Builder& b, const OpCall& op, const Values& in) {
  return {b.Concat(in, ReadAxis(op, op.Type(0).rank()))};
}

Shape ReadSections(const OpCall& op, int64_t extent) {
  const Shape& asked = op.Ints("num_or_sections");
  const auto refusal = [&](const auto&... why) {
    return op.Error("num_or_sections", ToString(asked), " ", why..., "; the axis has length ",
                    extent);
  };
  if (asked.size() > kMaxSplitParts) {
    throw op.Error("num_or_sections", "has more than ", kMaxSplitParts, " sizes");
  }
  if (asked.empty()) throw refusal("is empty");
  if (asked.size() == 1) {
    const int64_t parts = asked.front();
    if (parts < 1 || parts > kMaxSplitParts)
      throw refusal("must ask for 1 to ", kMaxSplitParts, " parts");
    if (extent % parts != 0) throw refusal("does not divide the axis into equal parts");
    return Shape(parts, extent / parts);
  }
  if (std::ranges::count(asked, -1) > 1) throw refusal("has more than one -1");
  int64_t rest = extent;
  for (const int64_t size : asked) {
    if (size < -1) throw refusal("has a negative size");
    if (size > rest) throw refusal("adds up to more than the axis");
    if (size != -1) rest -= size;
  }
  Shape sections = asked;
  const auto inferred = std::ranges::find(sections, -1);
  if (inferred != sections.end()) {
    *inferred = rest;
  } else if (rest != 0) {
    throw refusal("adds up to less than the axis");
  }
  return sections;
}

Types InferSplit(const OpCall& op) {
  const TensorType& x = op.Type(0);
  const int64_t axis = ReadAxis(op, x.rank());
  Types parts;
  for (const int64_t size : ReadSections(op, x.shape[axis])) {
    parts.emplace_back(x).shape[axis] = size;
  }
  return parts;
}

Values DecomposeSplit(prim::Builder& b, const OpCall& op, const Values& in) {
  const int64_t axis = ReadAxis(op, op.Type(0).rank());
  Values parts;
  int64_t start = 0;
  for (const TensorType& part : InferSplit(op)) {
    std::vector<Index> coordinates = prim::AxisVariables(part.shape);
    coordinates[axis] = coordinates[axis] + start;
    parts.push_back(b.View(in[0], part.shape, std::move(coordinates)));
    start += part.shape[axis];
  }
  return parts;
}

Types InferSliceAssign(const OpCall& op) {
  op.CheckSameDType(1, 0);
  const Shape slice = ShapeOf(ReadSlice(op));
  if (op.Type(1).shape != slice) {
    throw op.Error("assign", "must have the shape of the slice, ", ToString(slice), ", got ",
                   op.Type(1));
  }
  return {op.Type(0)};
}

// A descending slice is the ascending one, with `assign` reversed.
Values DecomposeSliceAssign(prim::Builder& b, const OpCall& op, const Values& in) {
  const Shape& shape = op.Type(1).shape;
  std::vector<Index> coordinates = prim::AxisVariables(shape);
  Shape first;
  Shape strides;
  for (const Run& run : ReadSlice(op)) {
    Index& coordinate = coordinates[first.size()];
    if (run.stride < 0) coordinate = Index(run.count - 1) - coordinate;
    first.push_back(std::min(run.first, run.first + (run.count - 1) * run.stride));
    strides.push_back(std::abs(run.stride));
  }
  return {b.Overlay(in[0], b.View(in[1], shape, std::move(coordinates)), first, strides)};
}

Types InferRepeat(const OpCall& op) {
  TensorType result = op.Type(0);
  int64_t& extent = result.shape[ReadAxis(op, result.rank())];
  const int64_t repeats = op.Int("repeats");
  if (repeats < 0) throw op.Error("repeats", "must not be negative, got ", repeats);
  if (extent > 0 && repeats > kMaxElements / extent) {
    throw op.Error("repeats", "is ", repeats, ", which gives more than 2^48 elements");
  }
  extent *= repeats;
  return {result};
}

Values DecomposeRepeat(prim::Builder& b, const OpCall& op, const Values& in) {
  const TensorType result = InferRepeat(op).front();
  if (result.num_elements() == 0) return {b.Fill(result, 0)};
  std::vector<Index> coordinates = prim::AxisVariables(result.shape);
  Index& coordinate = coordinates[ReadAxis(op, result.rank())];
  coordinate = coordinate / op.Int("repeats");
  return {b.View(in[0], result.shape, std::move(coordinates))};
}

Types InferPad(const OpCall& op) {
  TensorType result = op.Type(0);
  const std::vector<int64_t>& paddings = op.Ints("paddings");
  if (paddings.size() != 2 * result.shape.size()) {
    throw op.Error("paddings", "needs two widths for each axis of ", result, ", got ",
                   ToString(paddings));
  }
  for (size_t i = 0; i < paddings.size(); ++i) {
    if (paddings[i] < 0 || paddings[i] > kMaxElements) {
      throw op.Error("paddings", "must hold widths from 0 to 2^48, got ", ToString(paddings));
    }
    result.shape[i / 2] += paddings[i];
  }
  op.Number("value");
  return {result};
}

Values DecomposePad(prim::Builder& b, const OpCall& op, const Values& in) {
  const std::vector<int64_t>& paddings = op.Ints("paddings");
  Shape before;
  Shape after;
  for (size_t i = 0; i < paddings.size(); ++i) (i % 2 == 0 ? before : after).push_back(paddings[i]);
  return {b.Pad(in[0], before, after, op.Number("value"))};
}

constexpr OpDef kOps[] = {
    {.name = "concat",
     .operands = {"xs"},
     .is_variadic = true,
     .halves = Halves::kKeep,
     .infer = InferConcat,
     .decompose = DecomposeConcat},
    {.name = "split",
     .operands = {"x"},
     .halves = Halves::kKeep,
     .infer = InferSplit,
     .decompose = DecomposeSplit},
    {.name = "slice_assign",
     .operands = {"x", "assign"},
     .halves = Halves::kKeep,
     .infer = InferSliceAssign,
     .decompose = DecomposeSliceAssign},
    {.name = "repeat",
     .operands = {"x"},
     .halves = Halves::kKeep,
     .infer = InferRepeat,
     .decompose = DecomposeRepeat},
    {.name = "pad",
     .operands = {"x"},
     .halves = Halves::kKeep,
     .infer = InferPad,
     .decompose = DecomposePad},
};

}  // namespace

std::span<const OpDef> AssemblyOps() { return kOps; }

}  // namespace cinn::ops
