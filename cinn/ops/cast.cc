// Ops that change the dtype.
#include "cinn/ops/families.h"

namespace cinn::ops {
namespace {

using prim::Value;

Types InferCast(const OpCall& op) { return {{op.DTypeAttr("dtype"), op.Type(0).shape}}; }

Values DecomposeCast(prim::Builder& b, const OpCall& op, const Values& in) {
  return {b.Cast(in[0], op.DTypeAttr("dtype"))};
}

Types InferBitcast(const OpCall& op) {
  const TensorType& x = op.Type(0);
  TensorType result{op.DTypeAttr("dtype"), x.shape};
  const int from = SizeOf(x.dtype);
  const int to = SizeOf(result.dtype);
  if (from > to) result.shape.push_back(from / to);
  if (from < to) {
    if (x.shape.empty() || x.shape.back() != to / from) {
      throw op.Error("x", "must have a last dimension of ", to / from, " to become ", result.dtype,
                     ", got ", x);
    }
    result.shape.pop_back();
  }
  return {result};
}

// Cuts each unsigned word into a new last axis of pieces, the least significant first.
Value SplitWords(prim::Builder& b, Value words, DType piece) {
  Shape column = words.shape();
  column.push_back(1);
  const Value position = b.Cast(b.Iota(SizeOf(words.dtype()) / SizeOf(piece)), words.dtype());
  return b.Cast(b.Reshape(words, column) >> (position * (8 * SizeOf(piece))), piece);
}

// The reverse of SplitWords.
Value JoinPieces(prim::Builder& b, Value pieces, DType word) {
  Shape shape = pieces.shape();
  const int64_t count = shape.back();
  shape.pop_back();
  const auto piece_in_place = [&](int64_t position) {
    std::vector<Index> coordinates = prim::AxisVariables(shape);
    coordinates.emplace_back(position);
    return b.Cast(b.View(pieces, shape, coordinates), word)
           << (position * 8 * SizeOf(pieces.dtype()));
  };
  Value words = piece_in_place(0);
  for (int64_t position = 1; position < count; ++position) words = words | piece_in_place(position);
  return words;
}

Values DecomposeBitcast(prim::Builder& b, const OpCall& op, const Values& in) {
  const DType dtype = op.DTypeAttr("dtype");
  const int from = SizeOf(in[0].dtype());
  const int to = SizeOf(dtype);
  Value bits = b.Bitcast(in[0], UnsignedOfSize(from));
  if (from > to) bits = SplitWords(b, bits, UnsignedOfSize(to));
  if (from < to) bits = JoinPieces(b, bits, UnsignedOfSize(to));
  return {b.Bitcast(bits, dtype)};
}

constexpr OpDef kOps[] = {
    {.name = "cast",
     .operands = {"x"},
     .halves = Halves::kKeep,
     .infer = InferCast,
     .decompose = DecomposeCast},
    {.name = "bitcast_convert",
     .operands = {"x"},
     .halves = Halves::kKeep,
     .infer = InferBitcast,
     .decompose = DecomposeBitcast},
};

}  // namespace

std::span<const OpDef> CastOps() { return kOps; }

}  // namespace cinn::ops
