#include "cinn/schedule/cpu/contraction_depth.h"

#include <algorithm>

#include "cinn/common/arithmetic.h"
#include "cinn/fusion/axes.h"
#include "cinn/schedule/cpu/machine_model.h"

namespace cinn::schedule {
namespace {

using fusion::Axis;
using fusion::ClosedKernel;
using fusion::NumPoints;
using fusion::Stage;

// The length of equal pieces of at most `longest`, and a divisor if one comes close. Only one piece
// in all may be shorter, so it must divide an axis that is itself a piece.
int64_t PieceLength(const Axis& axis, int64_t longest) {
  int64_t divisor = longest;
  while (axis.extent % divisor != 0) --divisor;
  if (axis.count == axis.extent && 3 * divisor < 2 * longest) {
    const int64_t length = EvenPiece(axis.extent, longest);
    return std::min(longest, length > kMaxBlockSide ? RoundUp(length, kMaxBlockSide) : length);
  }
  return divisor;
}

// Cuts the reduced axis at `position` into pieces, and puts the axis that counts them before it.
void CutAxis(ClosedKernel& kernel, Stage& stage, size_t position, int64_t length) {
  const std::vector<Axis> before = stage.reduced;
  const Axis& cut = before[position];
  auto [pieces, within] = fusion::CutIntoPieces(kernel, {&stage, 1}, cut, length);
  // Lowering takes the ends of a count's range for its two values. After a second cut, the range
  // would also cover pieces that do not exist.
  for (size_t other = 0; other < before.size(); ++other) {
    Index& count = stage.reduced[other].count;
    count = Max(count, before[other].count.range().min);
  }
  pieces.count = (cut.count + length - 1) / length;
  const int64_t shortest = cut.is_ragged ? 1 : (cut.count.range().min - 1) % length + 1;
  within.count = Max(Min(cut.count - pieces.variable() * length, length), shortest);
  pieces.is_ragged = within.is_ragged = cut.is_ragged;
  stage.reduced[position] = within;
  stage.reduced.insert(stage.reduced.begin() + static_cast<ptrdiff_t>(position), pieces);
}

}  // namespace

size_t TakeDepth(ClosedKernel& kernel, Stage& stage, int64_t room, size_t kept) {
  size_t first = stage.reduced.size() - kept;
  room /= NumPoints(std::span(stage.reduced).last(kept));
  while (first > 0 && stage.reduced[first - 1].extent <= room)
    room /= stage.reduced[--first].extent;
  if (first == 0 || room == 0) return first;
  const int64_t length = PieceLength(stage.reduced[first - 1], room);
  if (length > 1 || first == stage.reduced.size()) CutAxis(kernel, stage, first - 1, length);
  return first;
}

}  // namespace cinn::schedule
