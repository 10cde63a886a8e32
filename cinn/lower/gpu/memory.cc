#include "cinn/lower/gpu/memory.h"

#include <algorithm>
#include <bit>

#include "cinn/lower/values.h"

namespace cinn::lower::gpu {

using fusion::Access;
using schedule::gpu::BlockLayout;

Memory::Memory(const Thread& thread)
    : thread_(thread), builder_(thread.builder()), schedule_(thread.schedule()) {
  const fusion::ClosedKernel& kernel = schedule_.kernel;
  for (fusion::BufferId id = 0; id < kernel.buffers.size(); ++id) {
    const fusion::KernelBuffer& buffer = kernel.buffers[id];
    const bool is_tile = kernel.IsTile(id);
    if (is_tile && schedule_.is_in_registers[id]) {
      buffers_.push_back(-1);
      continue;
    }
    const int64_t copies = is_tile ? schedule_.layout.groups * schedule_.layout.lanes : 1;
    buffers_.push_back(builder_.AddBuffer({RoleOf(buffer), buffer.dtype, buffer.size * copies}));
    has_shared_tiles_ = has_shared_tiles_ || is_tile;
  }
}

void Memory::BeginStage(const fusion::Stage& stage) {
  const bool needs_others = std::ranges::any_of(
      stage.loads(), [&](const Access& load) { return unsynchronized_.contains(load.buffer); });
  if (!needs_others) return;
  builder_.Barrier();
  unsynchronized_.clear();
}

void Memory::EndTask() const {
  if (has_shared_tiles_) builder_.Barrier();
}

ir::Address Memory::AddressOf(const Access& access, const Point& point) const {
  const BlockLayout& layout = schedule_.layout;
  Index offset = point.Locate(access.offset);
  if (schedule_.kernel.IsTile(access.buffer)) {
    // Neighbouring threads get neighbouring elements.
    offset = layout.is_by_columns
                 ? (offset * layout.groups + thread_.group()) * layout.lanes +
                       Index::Variable(ir::kLane, layout.lanes)
                 : thread_.group() * schedule_.kernel.buffers[access.buffer].size + offset;
  }
  const int lanes = offset.DependsOn(ir::kLane) ? point.lanes : 1;
  return {buffers_[access.buffer], offset, ir::FirstLanes(lanes)};
}

// The schedule has checked that each step reads the part of a tile that the same step wrote.
std::pair<int, Index> Memory::KeyOf(const Access& access, const Piece& piece) const {
  if (!schedule_.kernel.IsTile(access.buffer))
    return {access.buffer, piece.point.Locate(access.offset)};
  return {access.buffer,
          schedule_.kernel.buffers[access.buffer].size == 1 ? 0 : piece.step.value()};
}

ir::Value Memory::Load(const Access& access, const Piece& piece) {
  const bool is_held = schedule_.is_in_registers[access.buffer];
  if (is_held) {
    const auto key = KeyOf(access, piece);
    if (schedule_.kernel.IsTile(access.buffer) || held_.contains(key)) return held_.at(key);
  }
  const ir::Address address = AddressOf(access, piece.point);
  const ir::Value value = builder_.Load(address, std::popcount(address.mask));
  if (is_held) held_.emplace(KeyOf(access, piece), value);
  return value;
}

void Memory::Store(const Access& access, const Piece& piece, ir::Value value) {
  if (schedule_.is_in_registers[access.buffer]) {
    held_.emplace(KeyOf(access, piece), value);
    return;
  }
  unsynchronized_.insert(access.buffer);
  const ir::Address address = AddressOf(access, piece.point);
  // A group past the end still fills its own tiles, or it could find a bad index in them.
  std::vector<Index> excesses;
  if (!schedule_.kernel.IsTile(access.buffer)) excesses = thread_.outer().excesses;
  excesses.insert(excesses.end(), piece.excesses.begin(), piece.excesses.end());
  IfCounts(builder_, excesses,
           [&] { builder_.Store(address, builder_.Splat(value, std::popcount(address.mask))); });
}

void Memory::StoreOnce(const Access& access, const Point& point, ir::Value value) {
  Store(access, {point, {thread_.member() - 1}}, value);
}

ir::Value Memory::CombineMembers(ScalarOp combiner, ir::Value value) {
  const BlockLayout& layout = schedule_.layout;
  const int in_warp = layout.members_in_warp();
  const auto from_member_at = [&](const Index& distance) {
    const Index source = thread_.index() + distance * layout.member_stride();
    return builder_.Exchange(value, source % ir::kWarpThreads);
  };
  // The first of the group's members in each warp ends up with all their values.
  for (int half = in_warp / 2; half > 0; half /= 2) {
    value = ir::Value::Apply(combiner, {value, from_member_at(half)});
  }
  if (in_warp < layout.members) return CombineWarps(combiner, value);
  return in_warp > 1 ? from_member_at(thread_.member() * -1) : value;
}

ir::Value Memory::CombineWarps(ScalarOp combiner, ir::Value value) {
  const BlockLayout& layout = schedule_.layout;
  const int in_warp = layout.members_in_warp();
  const int warps = layout.members / in_warp;
  const ir::Type type = value.type();
  if (!warp_results_.contains(type.dtype)) {
    const int64_t size = int64_t{warps} * layout.groups * type.lanes;
    warp_results_[type.dtype] = builder_.AddBuffer({ir::Buffer::Role::kScratch, type.dtype, size});
  }
  const auto slot = [&](const Index& warp) -> ir::Address {
    const Index start = (warp * layout.groups + thread_.group()) * type.lanes;
    return {warp_results_[type.dtype], start + Index::Variable(ir::kLane, type.lanes),
            ir::FirstLanes(type.lanes)};
  };
  builder_.If(thread_.member() % in_warp, 0,
              [&] { builder_.Store(slot(thread_.member() / in_warp), value); });
  builder_.Barrier();
  std::vector<ir::Value> terms;
  terms.reserve(warps);
  for (int warp = 0; warp < warps; ++warp) terms.push_back(builder_.Load(slot(warp), type.lanes));
  const ir::Value result = CombinePairwise(combiner, terms);
  // The next combination reuses the slots.
  builder_.Barrier();
  return result;
}

}  // namespace cinn::lower::gpu
