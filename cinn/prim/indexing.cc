// The builder's methods that read at computed positions, or put tensors together.
#include <algorithm>
#include <span>

#include "cinn/common/check.h"
#include "cinn/prim/builder.h"

namespace cinn::prim {
namespace {

// A kernel has code for each piece and each seam, and on a GPU it reads every piece at each point.
constexpr size_t kMaxFusedPieces = 8;

}  // namespace

Value Builder::CheckIndex(Value index, int64_t extent, std::string_view argument,
                          Negatives negatives) {
  if (extent == 0 && index.type().num_elements() > 0) {
    throw IndexOutOfRange(
        Cat(origin_, ": argument '", argument, "' holds indices into an axis of length 0"));
  }
  if (index.dtype() == kUInt64) index = Min(index, INT64_MAX);
  const prim::CheckIndex check{extent, negatives == Negatives::kCountFromEnd, argument};
  return Add({check, {kInt64, index.shape()}, {Cast(index, kInt64).id()}});
}

Value Builder::Gather(Value x, const Shape& shape, const std::vector<Coordinate>& coordinates) {
  prim::Gather gather;
  std::vector<NodeId> operands = {x.id()};
  for (const Coordinate& coordinate : coordinates) {
    const auto* index = std::get_if<Value>(&coordinate);
    if (index != nullptr) {
      gather.axes.push_back(std::ssize(gather.coordinates));
      operands.push_back(Broadcast(*index, shape).id());
    }
    gather.coordinates.push_back(index != nullptr ? Index() : std::get<Index>(coordinate));
  }
  if (gather.axes.empty()) return View(x, shape, std::move(gather.coordinates));
  return Add({std::move(gather), {x.dtype(), shape}, std::move(operands)});
}

Value Builder::TakeAlongAxis(Value x, Value index, int64_t axis) {
  const Shape source = x.shape();
  Shape shape = index.shape();
  std::vector<Coordinate> coordinates;
  for (int other = 0; other < source.size(); ++other) {
    if (other != axis && source[other] != 1) shape[other] = source[other];
    coordinates.emplace_back(Index::Variable(other, source[other]));
  }
  coordinates[axis] = index;
  return Gather(x, shape, coordinates);
}

Value Builder::Concat(const std::vector<Value>& pieces, int64_t axis) {
  const auto join = [&](std::span<const Value> parts) {
    if (parts.size() == 1) return parts.front();
    prim::Concat concat{.axis = axis, .starts = {0}};
    Node joined{.type = parts.front().type()};
    for (const Value& part : parts) {
      concat.starts.push_back(concat.starts.back() + node(part).type.shape[axis]);
      joined.operands.push_back(part.id());
    }
    joined.type.shape[axis] = concat.starts.back();
    joined.kind = std::move(concat);
    return Add(std::move(joined));
  };
  std::vector<Value> kept = pieces;
  std::erase_if(kept, [&](const Value& piece) { return node(piece).type.shape[axis] == 0; });
  if (kept.empty()) return pieces.front();
  if (kept.size() <= kMaxFusedPieces) return join(kept);

  std::vector<Value> groups;
  for (size_t first = 0; first < kept.size(); first += kMaxFusedPieces) {
    const size_t count = std::min(kMaxFusedPieces, kept.size() - first);
    groups.push_back(join(std::span(kept).subspan(first, count)));
  }
  const Value whole = join(groups);
  if (auto* concat = std::get_if<prim::Concat>(&graph_.nodes[whole.id()].kind)) {
    concat->is_written_in_parts = true;
  }
  return whole;
}

Value Builder::Overlay(Value base, Value patch, const Shape& first, const Shape& strides) {
  const TensorType type = patch.type();
  if (type.num_elements() == 0) return base;
  if (type.shape == base.shape()) return patch;
  prim::Overlay overlay{first, strides};
  for (int axis = 0; axis < type.rank(); ++axis) {
    if (type.shape[axis] == 1) overlay.strides[axis] = 1;
  }
  return Add({std::move(overlay), base.type(), {base.id(), patch.id()}});
}

Value Builder::Pad(Value x, const Shape& before, const Shape& after, Scalar value) {
  TensorType type = x.type();
  for (int axis = 0; axis < type.rank(); ++axis) type.shape[axis] += before[axis] + after[axis];
  return Overlay(Fill(type, value), x, before, Shape(type.rank(), 1));
}

}  // namespace cinn::prim
