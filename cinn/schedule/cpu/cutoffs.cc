#include "cinn/schedule/cpu/cutoffs.h"

#include <algorithm>

#include "cinn/common/arithmetic.h"
#include "cinn/fusion/axes.h"
#include "cinn/schedule/cpu/machine_model.h"

namespace cinn::schedule {
namespace {

using fusion::Axis;
using fusion::ClosedKernel;
using fusion::Stage;

// A task runs half a piece too far, on average. Shorter pieces cost as much at their ends.
constexpr int64_t kPieceLength = 64;

// A loop of which a task needs only so many pieces.
struct Stop {
  int axis;
  Index pieces;

  bool operator==(const Stop&) const = default;
};

// How many terms of its reduction the stage needs, at each point of the outer axes.
std::optional<Index> TermsNeeded(const Stage& stage, const Index& cutoff) {
  if (stage.reduced.size() != 1) return std::nullopt;
  const Axis& axis = stage.reduced.front();
  if (axis.count != axis.extent || !cutoff.IsLinearIn(axis.id) || cutoff.Stride(axis.id) != 1) {
    return std::nullopt;
  }
  Index terms = cutoff.Substitute(axis.id, 0) * -1;
  for (const Axis& inner : stage.inner) {
    if (!terms.IsLinearIn(inner.id)) return std::nullopt;
    terms = terms.Substitute(inner.id, terms.Stride(inner.id) > 0 ? inner.extent - 1 : 0);
  }
  return terms;
}

std::optional<Stop> StopOfCutoff(const Stage& stage, const Index& cutoff) {
  const std::optional<Index> terms = TermsNeeded(stage, cutoff);
  if (!terms) return std::nullopt;
  const Axis& axis = stage.reduced.front();
  const int64_t all = CeilDiv(axis.extent, kPieceLength);
  const Index pieces = Min((Max(*terms, 1) + kPieceLength - 1) / kPieceLength, all);
  if (pieces.range().min == all) return std::nullopt;
  return Stop{axis.id, pieces};
}

// The reader's stop in the writer's axes, if each point of it loads what one like point stores.
std::optional<Stop> StopOfReader(const Stage& writer, const Index& stored, const Stage& reader,
                                 const Index& loaded, const Stop& stop) {
  const fusion::Renaming pairs = fusion::PairAxes(writer.loops(), stored, reader.loops(), loaded);
  Index unpaired_loaded = loaded;
  Index unpaired_stored = stored;
  for (const auto& [of_reader, of_writer] : pairs) {
    if (!loaded.IsLinearIn(of_reader)) return std::nullopt;
    unpaired_loaded = unpaired_loaded.Substitute(of_reader, 0);
    unpaired_stored = unpaired_stored.Substitute(of_writer, 0);
  }
  if (!pairs.contains(stop.axis) || unpaired_loaded != unpaired_stored) return std::nullopt;
  return Stop{pairs.at(stop.axis), stop.pieces};
}

bool ChecksIndices(const Stage& stage) {
  return std::ranges::any_of(stage.values, [](const fusion::Value& value) {
    return std::holds_alternative<fusion::CheckedIndex>(value.kind);
  });
}

// `stops` has those of the later stages. Every use of every result must allow the same stop.
std::optional<Stop> FindStop(const ClosedKernel& kernel, size_t position,
                             const std::vector<std::optional<Stop>>& stops) {
  const Stage& stage = kernel.stages[position];
  if (ChecksIndices(stage)) return std::nullopt;
  std::vector<std::optional<Stop>> allowed;
  for (const fusion::Result& result : stage.results) {
    if (result.cutoff) {
      allowed.push_back(StopOfCutoff(stage, *result.cutoff));
      continue;
    }
    const auto& [buffer, stored] = result.destination;
    if (!kernel.IsTile(buffer)) return std::nullopt;
    for (size_t later = position + 1; later < kernel.stages.size(); ++later) {
      const Stage& reader = kernel.stages[later];
      const std::optional<Stop>& stop = stops[later];
      for (const fusion::Access& load : reader.loads()) {
        if (load.buffer != buffer) continue;
        if (!stop) return std::nullopt;
        allowed.push_back(StopOfReader(stage, stored, reader, load.offset, *stop));
      }
    }
  }
  const bool agree =
      !allowed.empty() && std::ranges::count(allowed, allowed.front()) == std::ssize(allowed);
  return agree ? allowed.front() : std::nullopt;
}

bool CanCut(const Stage& stage, int id) {
  const std::vector<Axis> loops = stage.loops();
  const Axis& axis = *fusion::FindAxis(loops, id);
  return axis.count == axis.extent && !stage.HasCountThatDependsOn(id);
}

void Cut(ClosedKernel& kernel, Stage& stage, const Stop& stop) {
  std::vector<Axis>& axes =
      fusion::FindAxis(stage.inner, stop.axis) != nullptr ? stage.inner : stage.reduced;
  const auto axis = std::ranges::find(axes, stop.axis, &Axis::id);
  auto [pieces, within] = fusion::CutIntoPieces(kernel, {&stage, 1}, *axis, kPieceLength);
  pieces.count = stop.pieces;
  pieces.is_ragged = true;
  *axis = within;
  axes.insert(axis, pieces);
}

// The task in the middle stands for them all.
double ShareBeforeCutoff(const ClosedKernel& kernel, const Stage& stage, const Index& cutoff,
                         const TaskExtents& task) {
  std::optional<Index> terms = TermsNeeded(stage, cutoff);
  if (!terms) return 1;
  for (const Axis& axis : kernel.outer) {
    if (!terms->IsLinearIn(axis.id)) return 1;
    // A task shorter than a piece stops no sooner than its neighbours.
    const int64_t length = std::min(std::max(task.at(axis.id), kPieceLength), axis.extent);
    const int64_t first = (axis.extent - length) / 2;
    const int64_t last = first + length - 1;
    terms = terms->Substitute(axis.id, terms->Stride(axis.id) > 0 ? last : first);
  }
  const int64_t needed = std::max(terms->range().max, kPieceLength);
  return std::min(1.0, Real(needed) / Real(stage.reduced.front().extent));
}

}  // namespace

double ShareBeforeCutoffs(const ClosedKernel& kernel, const TaskExtents& task) {
  for (const Stage& stage : kernel.stages) {
    for (const fusion::Result& result : stage.results) {
      if (result.cutoff) return ShareBeforeCutoff(kernel, stage, *result.cutoff, task);
    }
  }
  return 1;
}

void StopAtCutoffs(ClosedKernel& kernel) {
  std::vector<std::optional<Stop>> stops(kernel.stages.size());
  for (size_t position = stops.size(); position-- > 0;) {
    const std::optional<Stop> stop = FindStop(kernel, position, stops);
    if (stop && CanCut(kernel.stages[position], stop->axis)) stops[position] = stop;
  }
  for (size_t position = 0; position < stops.size(); ++position) {
    if (const std::optional<Stop>& stop = stops[position])
      Cut(kernel, kernel.stages[position], *stop);
  }
}

}  // namespace cinn::schedule
