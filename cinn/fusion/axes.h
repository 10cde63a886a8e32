// Changes to a kernel's axes that leave what it computes as it is.
#pragma once

#include <map>

#include "cinn/fusion/kernel.h"

namespace cinn::fusion {

// Replaces axis `id`, wherever it is, by two: the inner one has extent `factor`, which divides it.
void SplitAxis(Kernel& kernel, int id, int64_t factor);

// Leaves at most one outer axis.
void JoinOuterAxes(Kernel& kernel);

// Replaces two inner or two reduced axes by one, called `id`, in the place of `minor`. The count of
// `minor` must be its extent.
void JoinLoops(Stage& stage, int major, int minor, int id);

// Joins the inner axes of a stage that are contiguous in every access. `kernel` gives the new ids.
void JoinContiguousLoops(Kernel& kernel, Stage& stage);

// Cuts `axis` into pieces of `length`, of which the last may be shorter. Returns the axis that
// counts the pieces and the one within a piece, and makes `stages` use them. The caller puts them
// in the place of `axis`. Normalize cannot be used after an uneven cut.
std::pair<Axis, Axis> CutIntoPieces(Kernel& kernel, std::span<Stage> stages, const Axis& axis,
                                    int64_t length);

// Whether outer axis `id` may move inward: no loop's count depends on it.
bool CanMoveInward(const Kernel& kernel, int id);

// Makes outer axis `id` the first inner axis of every stage.
void MoveInward(Kernel& kernel, int id);

// From old id to new. Ids that are not listed stay.
using Renaming = std::map<int, int>;
void Rename(Stage& stage, const Renaming& renaming);
void Rename(Kernel& kernel, const Renaming& renaming);

// Pairs axes that step alike through one buffer, which `first` reaches at `first_offset` and
// `second` at `second_offset`. Maps from `second` to `first`.
Renaming PairAxes(std::span<const Axis> first, const Index& first_offset,
                  std::span<const Axis> second, const Index& second_offset);

// Splits axes where that removes a division, joins those that are contiguous in every access,
// orders them by stride and numbers them from 0. Equal computations then have equal kernels.
void Normalize(Kernel& kernel);

}  // namespace cinn::fusion
