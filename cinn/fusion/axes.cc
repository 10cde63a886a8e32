#include "cinn/fusion/axes.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "cinn/common/arithmetic.h"

namespace cinn::fusion {
namespace {

// Axes of one role, and the stages that can refer to them.
struct Scope {
  std::vector<Axis>* axes;
  std::span<Stage> stages;
  bool keeps_order = false;

  void ForEachIndex(const std::function<void(Index&)>& visit) const {
    for (Stage& stage : stages) stage.ForEachIndex(visit);
  }
};

std::vector<Scope> ScopesOf(Kernel& kernel) {
  std::vector<Scope> scopes = {{&kernel.outer, kernel.stages}};
  for (Stage& stage : kernel.stages) {
    scopes.push_back({&stage.inner, {&stage, 1}});
    scopes.push_back({&stage.reduced, {&stage, 1}, stage.is_ordered});
  }
  return scopes;
}

struct AxisSplit {
  int axis;
  int64_t factor;
};

// In (s*i + ...) / c, steps of i by c / gcd(c, s) pass through the division unchanged.
std::optional<AxisSplit> FindSplit(const Index& index) {
  for (const Index::Term& term : index.terms()) {
    const Atom& division = *term.atom;
    if (division.is_variable()) continue;
    if (const auto nested = FindSplit(division.operand)) return nested;
    if (division.kind == Atom::Kind::kMin) continue;
    for (const auto& [atom, stride] : division.operand.terms()) {
      const int64_t factor = division.bound / std::gcd(division.bound, stride);
      if (atom->is_variable() && 1 < factor && factor < atom->bound && atom->bound % factor == 0) {
        return AxisSplit{atom->variable, factor};
      }
    }
  }
  return std::nullopt;
}

std::optional<AxisSplit> FindSplit(Kernel& kernel) {
  std::optional<AxisSplit> split;
  for (Stage& stage : kernel.stages) {
    stage.ForEachIndex([&](const Index& index) {
      if (!split) split = FindSplit(index);
    });
  }
  return split;
}

// Whether one step of `major` always equals a whole run of `minor`.
bool IsContiguous(const Index& index, const Axis& major, const Axis& minor) {
  if (index.Stride(major.id) != index.Stride(minor.id) * minor.extent) return false;
  return std::ranges::all_of(index.terms(), [&](const Index::Term& term) {
    return term.atom->is_variable() || IsContiguous(term.atom->operand, major, minor);
  });
}

// Takes copies of the axes, because it overwrites them.
void Join(const Scope& scope, const std::pair<Axis, Axis>& pair, int id) {
  const Axis& major = pair.first;
  const Axis& minor = pair.second;
  const Axis joined{id, major.extent * minor.extent, major.count * minor.extent};
  scope.ForEachIndex([&](Index& index) {
    const bool is_contiguous = IsContiguous(index, major, minor);
    const Index high = is_contiguous ? Index(0) : joined.variable() / minor.extent;
    const Index low = is_contiguous ? joined.variable() : joined.variable() % minor.extent;
    index = index.Substitute([&](const Atom& atom) {
      const Index& part = atom.variable == major.id ? high : low;
      const bool is_joined = atom.variable == major.id || atom.variable == minor.id;
      return is_joined ? part : Index::Variable(atom.variable, atom.bound);
    });
  });
  *std::ranges::find(*scope.axes, minor.id, &Axis::id) = joined;
  scope.axes->erase(std::ranges::find(*scope.axes, major.id, &Axis::id));
}

bool JoinOnePair(Kernel& kernel, const Scope& scope) {
  for (const Axis& major : *scope.axes) {
    for (const Axis& minor : *scope.axes) {
      if (major.id == minor.id || major.is_ragged || minor.count != minor.extent) continue;
      if (scope.keeps_order && &minor != &major + 1) continue;
      bool is_contiguous = true;
      scope.ForEachIndex([&](const Index& index) {
        is_contiguous = is_contiguous && IsContiguous(index, major, minor);
      });
      if (!is_contiguous) continue;
      Join(scope, {major, minor}, kernel.next_axis++);
      return true;
    }
  }
  return false;
}

// By the first access that moves with each axis, which for all but reduced axes is a store.
void SortByStride(const Scope& scope) {
  if (scope.axes->size() < 2) return;
  std::map<int, int64_t> strides;
  scope.ForEachIndex([&](const Index& index) {
    for (const auto& [atom, stride] : index.terms()) {
      if (atom->is_variable()) strides.try_emplace(atom->variable, std::abs(stride));
    }
  });
  std::ranges::sort(*scope.axes, {},
                    [&](const Axis& axis) { return std::pair(-strides[axis.id], axis.id); });
}

void Renumber(Kernel& kernel) {
  int next = 0;
  Renaming outer;
  for (Axis& axis : kernel.outer) axis.id = outer[axis.id] = next++;
  for (Stage& stage : kernel.stages) {
    Renaming renaming = outer;
    for (const Axis& axis : stage.loops()) renaming[axis.id] = next++;
    Rename(stage, renaming);
  }
  kernel.next_axis = next;
}

int Renamed(int id, const Renaming& renaming) {
  const auto found = renaming.find(id);
  return found == renaming.end() ? id : found->second;
}

bool IsRenamed(const Index& index, const Renaming& renaming) {
  return std::ranges::any_of(index.terms(), [&](const Index::Term& term) {
    const Atom& atom = *term.atom;
    return atom.is_variable() ? Renamed(atom.variable, renaming) != atom.variable
                              : IsRenamed(atom.operand, renaming);
  });
}

}  // namespace

void SplitAxis(Kernel& kernel, int id, int64_t factor) {
  const int major_id = kernel.next_axis++;
  const Axis minor = kernel.NewAxis(factor);
  for (const Scope& scope : ScopesOf(kernel)) {
    const auto found = std::ranges::find(*scope.axes, id, &Axis::id);
    if (found == scope.axes->end()) continue;
    const Axis major{major_id, found->extent / factor};
    *found = minor;
    scope.axes->insert(found, major);
    const Index whole = major.variable() * factor + minor.variable();
    scope.ForEachIndex([&](Index& index) { index = index.Substitute(id, whole); });
  }
}

void JoinOuterAxes(Kernel& kernel) {
  while (kernel.outer.size() > 1) {
    Join({&kernel.outer, kernel.stages}, {kernel.outer[0], kernel.outer[1]}, kernel.next_axis++);
  }
}

void JoinLoops(Stage& stage, int major, int minor, int id) {
  std::vector<Axis>& axes = FindAxis(stage.inner, minor) != nullptr ? stage.inner : stage.reduced;
  Join({&axes, {&stage, 1}}, {*FindAxis(axes, major), *FindAxis(axes, minor)}, id);
}

void JoinContiguousLoops(Kernel& kernel, Stage& stage) {
  while (JoinOnePair(kernel, {&stage.inner, {&stage, 1}})) {
  }
}

std::pair<Axis, Axis> CutIntoPieces(Kernel& kernel, std::span<Stage> stages, const Axis& axis,
                                    int64_t length) {
  const Axis pieces = kernel.NewAxis(CeilDiv(axis.extent, length));
  Axis within = kernel.NewAxis(length);
  const Index start = pieces.variable() * length;
  within.count = Min(Index(axis.extent) - start, length);
  const Index whole = start + within.variable();
  for (Stage& stage : stages) {
    stage.ForEachIndex([&](Index& index) { index = index.Substitute(axis.id, whole); });
  }
  return {pieces, within};
}

bool CanMoveInward(const Kernel& kernel, int id) {
  return std::ranges::none_of(kernel.stages,
                              [&](const Stage& stage) { return stage.HasCountThatDependsOn(id); });
}

void MoveInward(Kernel& kernel, int id) {
  const auto found = std::ranges::find(kernel.outer, id, &Axis::id);
  for (Stage& stage : kernel.stages) stage.inner.insert(stage.inner.begin(), *found);
  kernel.outer.erase(found);
}

void Rename(Stage& stage, const Renaming& renaming) {
  stage.ForEachIndex([&](Index& index) {
    if (!IsRenamed(index, renaming)) return;
    index = index.Substitute([&](const Atom& atom) {
      return Index::Variable(Renamed(atom.variable, renaming), atom.bound);
    });
  });
  for (Axis& axis : stage.inner) axis.id = Renamed(axis.id, renaming);
  for (Axis& axis : stage.reduced) axis.id = Renamed(axis.id, renaming);
}

void Rename(Kernel& kernel, const Renaming& renaming) {
  for (Axis& axis : kernel.outer) axis.id = Renamed(axis.id, renaming);
  for (Stage& stage : kernel.stages) Rename(stage, renaming);
}

Renaming PairAxes(std::span<const Axis> first, const Index& first_offset,
                  std::span<const Axis> second, const Index& second_offset) {
  Renaming pairs;
  for (const Axis& axis : first) {
    const int64_t stride = first_offset.Stride(axis.id);
    const auto partner = std::ranges::find_if(second, [&](const Axis& other) {
      return other.extent == axis.extent && second_offset.Stride(other.id) == stride &&
             !pairs.contains(other.id);
    });
    if (stride != 0 && partner != second.end()) pairs[partner->id] = axis.id;
  }
  return pairs;
}

void Normalize(Kernel& kernel) {
  while (const auto split = FindSplit(kernel)) SplitAxis(kernel, split->axis, split->factor);
  for (const Scope& scope : ScopesOf(kernel)) {
    while (JoinOnePair(kernel, scope)) {
    }
    if (!scope.keeps_order) SortByStride(scope);
  }
  Renumber(kernel);
}

}  // namespace cinn::fusion
