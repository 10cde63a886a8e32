// Moves a factor of a contraction through shared memory, one slice of its terms at a time.
#pragma once

#include "cinn/lower/gpu/thread.h"
#include "cinn/schedule/gpu/contraction.h"

namespace cinn::lower::gpu {

// What all parts of a contraction's lowering know of their block.
struct ContractionBlock {
  ir::Builder& builder;
  const schedule::gpu::ContractionSchedule& schedule;
  std::vector<int> buffers;  // The IR's for each of the kernel's that is not a tile.
  Point point;               // In the batch.

  Index thread() const { return Index::Variable(ir::kThread, schedule.tile.threads()); }
  // Moves to the `lanes` points of `axes` that are their vector number `vector`. Past the end it
  // repeats the last vector, which does not count.
  Piece Move(Piece piece, std::span<const fusion::Axis> axes, const Index& vector, int lanes) const;
  // A scalar if all lanes read one element.
  ir::Value Load(const fusion::Access& access, const Point& at) const;
};

// Shared memory has room for two copies of a slice, so that one barrier for each is enough. In
// each, a term's elements are neighbours.
class FactorSlices {
 public:
  // `tile` counts the block's place along the factor's own axes.
  FactorSlices(const ContractionBlock& block, const schedule::gpu::Factor& factor,
               const schedule::gpu::TileSide& side, const Index& tile);

  // Starts this thread's loads of a slice. Nothing waits for them before Publish.
  void Fetch(const Index& slice);
  // Computes the factor from what was fetched, and stores it as copy 0 or 1.
  void Publish(const Index& copy);

  // `lanes` neighbours from `position` of the tile on.
  ir::Value Read(const Index& copy, const Index& term, const Index& position, int lanes) const;

 private:
  // One vector that this thread copies of every slice.
  struct Share {
    Index term;  // Both count from the start of the slice, in vectors along the copy's direction.
    Index position;
    Point point;    // With the factor's own axes set.
    Piece fetched;  // The terms that are on their way, and the values of `loads_` there.
    std::vector<ir::Value> loaded;
  };

  // Its excesses tell whether the terms exist.
  Piece MoveToTerms(const Share& share, const Index& slice) const;
  ir::Address AddressOf(const Index& copy, const Index& term, const Index& position,
                        int lanes) const;

  const ContractionBlock& block_;
  const schedule::gpu::Factor& factor_;
  std::vector<fusion::Access> loads_;
  int term_lanes_;
  int position_lanes_;
  int pitch_;
  int shared_;
  std::vector<Share> shares_;
};

}  // namespace cinn::lower::gpu
