#include "cinn/fusion/loop_fusion.h"

#include <algorithm>

#include "cinn/fusion/axes.h"

namespace cinn::fusion {
namespace {

bool Reads(const Stage& reader, const Stage& writer) {
  return std::ranges::any_of(
      reader.loads(), [&](const Access& load) { return writer.ResultIn(load.buffer) != nullptr; });
}

bool ReduceAlike(const Stage& host, const Stage& guest, const Renaming& pairs) {
  if (host.reduced.empty() || guest.reduced.empty()) return true;
  if (host.is_ordered || guest.is_ordered) return false;
  return host.reduced.size() == guest.reduced.size() &&
         std::ranges::all_of(guest.reduced, [&](const Axis& axis) {
           return FindAxis(host.reduced, pairs.at(axis.id)) != nullptr;
         });
}

// Pairs all loops of the two stages, by a buffer that both go through in the same way.
std::optional<Renaming> PairLoops(const Stage& host, const Stage& guest) {
  const std::vector<Axis> host_loops = host.loops();
  const std::vector<Axis> guest_loops = guest.loops();
  if (host_loops.size() != guest_loops.size()) return std::nullopt;
  if (host_loops.empty()) return Renaming();
  const std::vector<Access> loads = guest.loads();
  for (const TypedAccess& access : host.accesses()) {
    for (const Access& load : loads) {
      if (load.buffer != access.buffer) continue;
      Renaming pairs = PairAxes(host_loops, access.offset, guest_loops, load.offset);
      if (pairs.size() == guest_loops.size() && ReduceAlike(host, guest, pairs)) return pairs;
    }
  }
  return std::nullopt;
}

// Whether each element that `guest` reads of the host's is one computed at the same point.
bool CanForwardAll(const Stage& host, const Stage& guest) {
  return std::ranges::all_of(guest.loads(), [&](const Access& load) {
    const Result* result = host.ResultIn(load.buffer);
    return result == nullptr || (!result->combiner && result->destination == load);
  });
}

bool TryAbsorb(Stage& host, const Stage& stage) {
  if (host.fuses_products() || stage.fuses_products()) return false;
  if (host.num_conditions() + stage.num_conditions() > kMaxConditions) return false;
  const std::optional<Renaming> pairs = PairLoops(host, stage);
  if (!pairs) return false;
  Stage guest = stage;
  Rename(guest, *pairs);
  if (!CanForwardAll(host, guest)) return false;

  if (!guest.reduced.empty()) {
    host.inner = guest.inner;
    host.reduced = guest.reduced;
    host.is_ordered = guest.is_ordered;
  }
  const std::vector<int> positions = host.InternAll(std::move(guest.values));
  for (Result& result : guest.results) {
    result.value = positions[result.value];
    host.results.push_back(std::move(result));
  }
  return true;
}

// A stage can move up as far as the last one that it reads from.
bool TryMoveUp(std::vector<Stage>& stages, size_t guest) {
  for (size_t host = guest; host-- > 0;) {
    if (TryAbsorb(stages[host], stages[guest])) return true;
    if (Reads(stages[guest], stages[host])) break;
  }
  return false;
}

}  // namespace

bool FuseLoops(std::vector<Stage>& stages, size_t from) {
  const size_t count = stages.size();
  for (size_t guest = from; guest < stages.size();) {
    if (TryMoveUp(stages, guest)) {
      stages.erase(stages.begin() + static_cast<ptrdiff_t>(guest));
    } else {
      ++guest;
    }
  }
  return stages.size() < count;
}

}  // namespace cinn::fusion
