#include "cinn/schedule/cpu/demand.h"

#include <algorithm>

namespace cinn::schedule {
namespace {

using fusion::Access;
using fusion::Axis;
using fusion::Stage;

const Access& StoreOf(const Stage& producer) { return producer.results.front().destination; }

// The terms of `offset` that move the producer's `axis`, in steps of that axis.
Index CoordinateAlong(const Stage& producer, const Axis& axis, const Index& offset) {
  const int64_t stride = StoreOf(producer).offset.Stride(axis.id);
  Index coordinate = offset.constant() / stride % axis.extent;
  for (const auto& [atom, coefficient] : offset.terms()) {
    if (coefficient < stride || coefficient >= stride * axis.extent) continue;
    coordinate = coordinate + Index({atom, coefficient / stride});
  }
  return coordinate;
}

Access& DemandOn(const Stage& producer, Stage& consumer) {
  const auto found = std::ranges::find_if(consumer.values, [&](const fusion::Value& value) {
    const auto* load = std::get_if<Access>(&value.kind);
    return load != nullptr && load->buffer == StoreOf(producer).buffer;
  });
  return std::get<Access>(found->kind);
}

}  // namespace

fusion::ClosedKernel WithoutFirstStage(fusion::ClosedKernel kernel) {
  kernel.buffers[StoreOf(kernel.stages.front()).buffer].role = fusion::KernelBuffer::Role::kInput;
  kernel.stages.erase(kernel.stages.begin());
  return kernel;
}

bool DemandsBoxes(const fusion::Kernel& kernel) {
  const Stage& producer = kernel.stages[0];
  const std::vector<fusion::TypedAccess> accesses = kernel.stages[1].accesses();
  const auto load = std::ranges::find(accesses, StoreOf(producer).buffer, &Access::buffer);
  const bool is_linear = std::ranges::all_of(
      load->offset.terms(), [](const Index::Term& term) { return term.atom->is_variable(); });
  if (load->is_gathered || !is_linear) return false;

  Index rebuilt;
  for (const Axis& axis : producer.inner) {
    const Index coordinate = CoordinateAlong(producer, axis, load->offset);
    // Two outer axes could both be cut unevenly, and a loop's count may take only two values.
    const auto outer_terms = std::ranges::count_if(
        kernel.outer, [&](const Axis& outer) { return coordinate.DependsOn(outer.id); });
    if (coordinate.range().max >= axis.extent || outer_terms > 1) return false;
    rebuilt = rebuilt + coordinate * StoreOf(producer).offset.Stride(axis.id);
  }
  return rebuilt == load->offset;
}

void PrependDemanded(Stage producer, fusion::ClosedKernel& tasks) {
  Stage& consumer = tasks.stages.front();
  Access& load = DemandOn(producer, consumer);
  std::vector<Axis> box;
  std::vector<Index> coordinates(tasks.next_axis);
  Index offset_in_box;
  for (const Axis& axis : producer.inner) {
    const Index coordinate = CoordinateAlong(producer, axis, load.offset);
    Index within;
    Index count = 1;
    for (const Axis& loop : consumer.loops()) {
      within = within + loop.variable() * coordinate.Stride(loop.id);
      count = count + (loop.count - 1) * coordinate.Stride(loop.id);
    }
    Axis side = tasks.NewAxis(within.range().max + 1);
    side.count = count;
    coordinates[axis.id] = coordinate - within + side.variable();
    offset_in_box = offset_in_box * side.extent + within;
    if (side.extent > 1) box.push_back(side);
  }

  producer.ForEachIndex([&](Index& index) {
    index = index.Substitute([&](const Atom& atom) { return coordinates[atom.variable]; });
  });
  producer.inner = box;
  producer.results.front().destination.offset = fusion::PointNumber(box);
  producer.is_on_demand = false;
  load.offset = std::move(offset_in_box);
  tasks.buffers[load.buffer].role = fusion::KernelBuffer::Role::kTile;
  tasks.buffers[load.buffer].size = fusion::NumPoints(box);
  tasks.stages.insert(tasks.stages.begin(), std::move(producer));
}

}  // namespace cinn::schedule
