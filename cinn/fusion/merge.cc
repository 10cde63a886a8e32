#include "cinn/fusion/merge.h"

#include <algorithm>

#include "cinn/fusion/axes.h"
#include "cinn/fusion/loop_fusion.h"

namespace cinn::fusion {
namespace {

// Where the kernel first touches `buffer`.
Index OffsetIn(const Kernel& kernel, BufferId buffer) {
  for (const Stage& stage : kernel.stages) {
    for (const TypedAccess& access : stage.accesses()) {
      if (access.buffer == buffer) return access.offset;
    }
  }
  return 0;
}

// Splits an outer axis of `kernel` at a point of `shared` where one of `model` begins or ends.
bool SplitOnceLike(Kernel& kernel, const Kernel& model, BufferId shared) {
  const Index offset = OffsetIn(kernel, shared);
  const Index model_offset = OffsetIn(model, shared);
  for (const Axis& axis : kernel.outer) {
    const int64_t stride = offset.Stride(axis.id);
    if (stride <= 0) continue;
    for (const Axis& other : model.outer) {
      const int64_t begin = model_offset.Stride(other.id);
      for (const int64_t boundary : {begin, begin * other.extent}) {
        const int64_t factor = boundary / stride;
        if (boundary % stride != 0 || factor <= 1 || factor >= axis.extent) continue;
        if (axis.extent % factor != 0) continue;
        SplitAxis(kernel, axis.id, factor);
        return true;
      }
    }
  }
  return false;
}

// Whether all that `second` reads at one value of `reader` was written at that value of `writer`.
// A result fills its buffer in some row-major order, so `writer` is one digit of the offset.
bool ReadsOnlyItsOwn(const Kernel& first, const Axis& writer, const Kernel& second,
                     const Axis& reader) {
  for (const Stage& stage : second.stages) {
    for (const Access& load : stage.loads()) {
      const Result* result = first.ResultIn(load.buffer);
      if (result == nullptr) continue;
      const int64_t stride = result->destination.offset.Stride(writer.id);
      if (load.offset / stride % writer.extent != reader.variable()) return false;
    }
  }
  return true;
}

// From outer axes of `second` to their partners in `first`.
Renaming PairOuterAxes(const Kernel& first, const Kernel& second, BufferId shared) {
  Renaming pairs =
      PairAxes(first.outer, OffsetIn(first, shared), second.outer, OffsetIn(second, shared));
  std::erase_if(pairs, [&](const auto& pair) {
    return !ReadsOnlyItsOwn(first, *FindAxis(first.outer, pair.second), second,
                            *FindAxis(second.outer, pair.first));
  });
  return pairs;
}

template <typename Predicate>
void KeepOuterAxesIf(Kernel& kernel, Predicate is_kept) {
  for (size_t position = kernel.outer.size(); position-- > 0;) {
    const int id = kernel.outer[position].id;
    if (!is_kept(id)) MoveInward(kernel, id);
  }
}

}  // namespace

Kernel Merge(Kernel first, Kernel second, BufferId shared) {
  while (SplitOnceLike(first, second, shared) || SplitOnceLike(second, first, shared)) {
  }
  Renaming renaming = PairOuterAxes(first, second, shared);
  KeepOuterAxesIf(first, [&](int id) {
    return std::ranges::any_of(renaming, [&](const auto& pair) { return pair.second == id; });
  });
  KeepOuterAxesIf(second, [&](int id) { return renaming.contains(id); });
  for (int id = 0; id < second.next_axis; ++id) renaming.try_emplace(id, first.next_axis++);
  Rename(second, renaming);

  const size_t first_new_stage = first.stages.size();
  std::ranges::move(second.stages, std::back_inserter(first.stages));
  Normalize(first);
  if (FuseLoops(first.stages, first_new_stage)) Normalize(first);
  return first;
}

}  // namespace cinn::fusion
