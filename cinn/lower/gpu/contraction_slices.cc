#include "cinn/lower/gpu/contraction_slices.h"

#include <algorithm>

#include "cinn/lower/values.h"

namespace cinn::lower::gpu {

using fusion::Access;
using schedule::gpu::kMinDepth;

Piece ContractionBlock::Move(Piece piece, std::span<const fusion::Axis> axes, const Index& vector,
                             int lanes) const {
  const int64_t count = fusion::NumPoints(axes) / lanes;
  if (vector.range().max >= count) piece.excesses.push_back(vector - count);
  const Index clamped = builder.Bind(Min(vector, count - 1), count);
  piece.point = piece.point.At(axes, clamped * lanes + Index::Variable(ir::kLane, lanes));
  if (lanes > 1) piece.point.lanes = piece.point.active = lanes;
  return piece;
}

ir::Value ContractionBlock::Load(const Access& access, const Point& at) const {
  const Index offset = at.Locate(access.offset);
  const int lanes = offset.DependsOn(ir::kLane) ? at.lanes : 1;
  return builder.Load({buffers[access.buffer], offset, ir::FirstLanes(lanes)}, lanes);
}

FactorSlices::FactorSlices(const ContractionBlock& block, const schedule::gpu::Factor& factor,
                           const schedule::gpu::TileSide& side, const Index& tile)
    : block_(block),
      factor_(factor),
      loads_(factor.cone.loads()),
      term_lanes_(factor.is_along_terms ? factor.lanes : 1),
      position_lanes_(factor.is_along_terms ? 1 : factor.lanes),
      pitch_(side.pitch(block.schedule.size.dtype)),
      shared_(block.builder.AddBuffer({ir::Buffer::Role::kScratch, block.schedule.size.dtype,
                                       int64_t{2} * block.schedule.tile.depth * pitch_})) {
  const int64_t positions = side.width() / position_lanes_;
  // Neighbouring threads take no more terms than this. With the pitch, they then meet in no bank.
  const int64_t run = factor.is_along_terms ? kMinDepth / term_lanes_ : 1;
  const int64_t vectors = positions * block.schedule.tile.depth / term_lanes_;
  for (int64_t first = 0; first < vectors; first += block.schedule.tile.threads()) {
    const Index number = block.thread() + first;
    const Index position = number / run % positions;
    const Piece piece =
        block.Move({block.point}, factor.axes, tile * positions + position, position_lanes_);
    shares_.push_back({number / (run * positions) * run + number % run, position, piece.point});
  }
}

Piece FactorSlices::MoveToTerms(const Share& share, const Index& slice) const {
  const schedule::gpu::ContractionSchedule& schedule = block_.schedule;
  const Point& point = share.point;
  const Index vector = slice * (schedule.tile.depth / term_lanes_) + share.term;
  const int64_t count = schedule.size.terms / term_lanes_;
  Index existing = Min(vector, count - 1);
  std::vector<Index> excesses;
  if (schedule.size.terms % schedule.tile.depth != 0) excesses.push_back(vector - count);
  if (schedule.pattern.count != schedule.pattern.period) {
    const Index excess = existing % (schedule.pattern.period / term_lanes_) -
                         point.Locate(schedule.pattern.count) / term_lanes_;
    excesses.push_back(excess);
    existing = existing + Min(excess * -1 - 1, 0);
  }
  const Index bound = block_.builder.Bind(existing, count);
  return {block_.Move({point}, schedule.terms(), bound, term_lanes_).point, std::move(excesses)};
}

void FactorSlices::Fetch(const Index& slice) {
  for (Share& share : shares_) {
    share.fetched = MoveToTerms(share, slice);
    share.loaded.clear();
    for (const Access& load : loads_)
      share.loaded.push_back(block_.Load(load, share.fetched.point));
  }
}

void FactorSlices::Publish(const Index& copy) {
  ir::Builder& builder = block_.builder;
  for (const Share& share : shares_) {
    const Piece& piece = share.fetched;
    const auto load = [&](const Access& access) {
      return share.loaded[std::ranges::find(loads_, access) - loads_.begin()];
    };
    ir::Value value = EmitValues(builder, factor_.cone, piece.point, load, MathFeatures()).back();
    // Both factors of a missing term become 0, because either one may be infinite.
    for (const Index& excess : piece.excesses) {
      value = Select(builder.IndexValue(excess, 1) < 0, value, 0);
    }
    const Index term = share.term * term_lanes_ + Index::Variable(ir::kLane, term_lanes_);
    ir::Address address = AddressOf(copy, term, share.position * position_lanes_, position_lanes_);
    address.mask = ir::FirstLanes(factor_.lanes);
    builder.Store(address, builder.Splat(value, factor_.lanes));
  }
}

ir::Value FactorSlices::Read(const Index& copy, const Index& term, const Index& position,
                             int lanes) const {
  return block_.builder.Load(AddressOf(copy, term, position, lanes), lanes);
}

ir::Address FactorSlices::AddressOf(const Index& copy, const Index& term, const Index& position,
                                    int lanes) const {
  const Index start = (copy * block_.schedule.tile.depth + term) * pitch_ + position;
  return {shared_, start + Index::Variable(ir::kLane, lanes), ir::FirstLanes(lanes)};
}

}  // namespace cinn::lower::gpu
