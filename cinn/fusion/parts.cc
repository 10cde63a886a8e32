#include "cinn/fusion/parts.h"

#include <algorithm>
#include <map>
#include <set>

#include "cinn/common/arithmetic.h"
#include "cinn/runtime/memory_pool.h"

namespace cinn::fusion {
namespace {

// Fewer kernels have little to gain from sharing.
constexpr int kMinReaders = 4;

// For each buffer that the kernel only loads, and at offsets known in advance, a range that holds
// them.
std::map<BufferId, Range> RangesRead(const Kernel& kernel) {
  std::map<BufferId, Range> ranges;
  std::set<BufferId> others;
  for (const Stage& stage : kernel.stages) {
    for (const TypedAccess& access : stage.accesses()) {
      if (access.is_store || access.is_gathered) others.insert(access.buffer);
      const Range range = access.offset.range();
      Range& all = ranges.try_emplace(access.buffer, range).first->second;
      all = {std::min(all.min, range.min), std::max(all.max, range.max)};
    }
  }
  for (const BufferId buffer : others) ranges.erase(buffer);
  return ranges;
}

// `touched` holds all of the kernel's offsets in `whole`. It is a bound, and may reach outside.
void AddressPart(KernelGraph& graph, Kernel& kernel, BufferId whole, Range touched) {
  const TensorType& type = graph.buffers[whole].type;
  const int64_t bytes = SizeOf(type.dtype);
  const int64_t start = RoundDown(std::max<int64_t>(touched.min, 0), kBufferAlignment / bytes);
  const int64_t end = std::min(touched.max + 1, type.num_elements());
  if (start >= end || end - start == type.num_elements()) return;
  const BufferId part =
      graph.Add({Buffer::Role::kPart, {type.dtype, {end - start}}, whole, start * bytes});
  for (Stage& stage : kernel.stages) {
    stage.ForEachAccess([&](Access& access) {
      if (access.buffer == whole) access = {part, access.offset - start};
    });
  }
}

}  // namespace

void AddressParts(KernelGraph& graph) {
  std::vector<std::map<BufferId, Range>> reads;
  reads.reserve(graph.nodes.size());
  std::vector<int> readers(graph.buffers.size());
  for (const KernelNode& node : graph.nodes) {
    for (const auto& read : reads.emplace_back(RangesRead(node.kernel))) ++readers[read.first];
  }
  for (size_t position = 0; position < graph.nodes.size(); ++position) {
    Kernel& kernel = graph.nodes[position].kernel;
    for (const auto& [buffer, range] : reads[position]) {
      if (readers[buffer] >= kMinReaders) AddressPart(graph, kernel, buffer, range);
    }
    if (!graph.nodes[position].writes_a_part) continue;
    const Access& destination = kernel.stages.front().results.front().destination;
    AddressPart(graph, kernel, destination.buffer, destination.offset.range());
  }
}

}  // namespace cinn::fusion
