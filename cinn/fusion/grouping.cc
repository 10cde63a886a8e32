#include "cinn/fusion/grouping.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

#include "cinn/common/text.h"
#include "cinn/fusion/merge.h"

namespace cinn::fusion {
namespace {

// What a launch is worth, and how far estimates of small kernels may be off.
constexpr double kLaunchCycles = 4000;

// A merge may seem this much slower and stand. Taking in a row's small stage gains nothing by
// itself, but the large stage after it can follow only then.
constexpr double kTolerableLoss = 1.15;

// A product that dwarfs its operands, as attention's scores do, is kept out of memory at some cost.
constexpr int64_t kMinGrowth = 2;
constexpr int64_t kVastGrowth = 16;
constexpr double kTolerableLossToSaveMemory = 1.5;
constexpr double kAnyLoss = std::numeric_limits<double>::infinity();

// Only the latest readers of a tensor are tried as siblings, which keeps the search linear.
constexpr int kMaxSiblings = 3;

// A kernel's cost leaves out its index arithmetic, which takes time to compile all the same.
constexpr int64_t kMaxNestedAtoms = 256;

constexpr int kNoWriter = -1;

// Those under the divisions, remainders and minima of the loads.
int64_t NestedAtoms(const Kernel& kernel) {
  int64_t sum = 0;
  for (const Stage& stage : kernel.stages) {
    for (const Value& value : stage.values) {
      const auto* load = std::get_if<Access>(&value.kind);
      if (load != nullptr) sum += load->offset.size() - std::ssize(load->offset.terms());
    }
  }
  return sum;
}

bool AreTooLarge(const Kernel& first, const Kernel& second) {
  if (first.cost() + second.cost() > kMaxKernelCost) return true;
  // One intricate kernel may still take in plain ones, such as its epilogue.
  const int64_t atoms[] = {NestedAtoms(first), NestedAtoms(second)};
  return std::ranges::min(atoms) > 0 && atoms[0] + atoms[1] > kMaxNestedAtoms;
}

bool GathersFrom(const Kernel& reader, const Kernel& writer) {
  return std::ranges::any_of(reader.stages, [&](const Stage& stage) {
    return std::ranges::any_of(stage.values, [&](const Value& value) {
      const auto* gather = std::get_if<Gather>(&value.kind);
      return gather != nullptr && writer.ResultIn(gather->start.buffer) != nullptr;
    });
  });
}

bool StartsWithScores(const Kernel& kernel) { return kernel.stages.front().keys.has_value(); }

// Whether the queries of a long attention are no longer independent. Each task would then hold the
// scores of a whole head, and could leave out no masked keys.
bool JoinsQueries(const Kernel& kernel) {
  return std::ranges::any_of(kernel.stages, [](const Stage& stage) {
    return stage.keys && std::ranges::any_of(stage.inner, [&](const Axis& axis) {
             return !stage.Varies(*stage.keys, axis.id);
           });
  });
}

// A kernel that gives those may give the values too, which every query needs whole.
bool HasQueriesOrKeysIn(const Kernel& kernel, BufferId buffer) {
  return std::ranges::any_of(kernel.stages, [&](const Stage& stage) {
    return stage.keys && std::ranges::count(stage.loads(), buffer, &Access::buffer) > 0;
  });
}

// A group of merged kernels sits at the position of one of them in KernelGraph::nodes, and the
// groups can always run in the order of their positions.
class Grouper {
 public:
  Grouper(KernelGraph& graph, const Estimator& estimate)
      : graph_(graph),
        estimate_(estimate),
        merged_into_(graph.nodes.size()),
        cycles_(graph.nodes.size()),
        writers_(graph.buffers.size(), kNoWriter),
        readers_(graph.buffers.size()) {
    std::iota(merged_into_.begin(), merged_into_.end(), 0);
  }

  void Run() {
    for (int position = 0; position < graph_.nodes.size(); ++position) {
      graph_.nodes[position].id = position;
      if (!graph_.nodes[position].can_merge()) {
        EnterAlone(position);
        continue;
      }
      const std::vector<Neighbour> neighbours = Enter(position);
      for (const Neighbour& neighbour : neighbours) {
        const int own = GroupOf(position);
        const int other = GroupOf(neighbour.position);
        if (own == other || !graph_.nodes[other].can_merge()) continue;
        TryMerge(std::min(own, other), std::max(own, other), neighbour.shared);
      }
    }
    for (KernelNode& node : graph_.nodes) KeepStandingRefusals(node);
    std::erase_if(graph_.nodes, [](const KernelNode& node) { return node.Writes().empty(); });
  }

 private:
  struct Neighbour {
    int position;
    BufferId shared;
  };

  int GroupOf(int position) {
    while (merged_into_[position] != position) {
      position = merged_into_[position] = merged_into_[merged_into_[position]];
    }
    return position;
  }

  const Kernel& KernelAt(int group) const { return graph_.nodes[group].kernel; }

  void EnterAlone(int position) {
    const KernelNode& node = graph_.nodes[position];
    for (const BufferId buffer : node.Reads()) readers_[buffer].push_back(position);
    for (const BufferId buffer : node.Writes()) writers_[buffer] = position;
  }

  // Records what the new kernel at `position` reads and writes. Returns its producers, and then
  // its siblings. A merge can rule out later ones, so the producers of most data come first, and of
  // those the latest.
  std::vector<Neighbour> Enter(int position) {
    const Kernel& kernel = KernelAt(position);
    const Stage& stage = kernel.stages.front();
    const int64_t points = NumPoints(kernel.outer) * NumPoints(stage.reduced);
    std::map<int, BufferId, std::greater<>> producers;
    std::map<int, BufferId, std::greater<>> siblings;
    for (const Access& load : stage.loads()) {
      std::vector<int>& readers = readers_[load.buffer];
      if (!readers.empty() && readers.back() == position) continue;
      const int writer = writers_[load.buffer];
      if (writer != kNoWriter) producers.try_emplace(GroupOf(writer), load.buffer);
      if (graph_.buffers[load.buffer].type.num_elements() == points) {
        for (const int reader : readers | std::views::reverse | std::views::take(kMaxSiblings)) {
          siblings.try_emplace(GroupOf(reader), load.buffer);
        }
      }
      readers.push_back(position);
    }
    writers_[stage.results.front().destination.buffer] = position;

    std::vector<Neighbour> neighbours;
    neighbours.reserve(producers.size() + siblings.size());
    for (const auto& [group, shared] : producers) neighbours.push_back({group, shared});
    std::ranges::sort(neighbours, std::greater(), [&](const Neighbour& producer) {
      return std::pair(graph_.buffers[producer.shared].type.num_elements(), producer.position);
    });
    for (const auto& [group, shared] : siblings) {
      if (!producers.contains(group)) neighbours.push_back({group, shared});
    }
    return neighbours;
  }

  bool HasConsumerBefore(int group, int limit) {
    for (const BufferId buffer : graph_.nodes[group].Writes()) {
      for (const int reader : readers_[buffer]) {
        if (group < GroupOf(reader) && GroupOf(reader) < limit) return true;
      }
    }
    return false;
  }

  bool HasProducerAfter(int group, int limit) {
    return std::ranges::any_of(graph_.nodes[group].Reads(), [&](BufferId buffer) {
      const int writer = writers_[buffer];
      return writer != kNoWriter && limit < GroupOf(writer) && GroupOf(writer) < group;
    });
  }

  double CyclesOf(int group) {
    if (!cycles_[group]) cycles_[group] = estimate_(KernelAt(group)).cycles;
    return *cycles_[group];
  }

  void Refuse(int first, int second, std::string reason) {
    graph_.nodes[second].refusals.push_back({first, std::move(reason)});
  }

  // How many times larger `shared` is than each operand of the kernel's first stage.
  int64_t Growth(const Kernel& kernel, BufferId shared) const {
    int64_t largest = 1;
    for (const Access& load : kernel.stages.front().loads()) {
      largest = std::max(largest, graph_.buffers[load.buffer].type.num_elements());
    }
    return graph_.buffers[shared].type.num_elements() / largest;
  }

  double ToleranceFor(const Kernel& first, const Kernel& second, BufferId shared) const {
    if (!first.has_contraction()) return kTolerableLoss;
    const int64_t growth = Growth(first, shared);
    const bool is_temporary = graph_.buffers[shared].role == Buffer::Role::kTemporary;
    if (is_temporary && growth >= kMinGrowth && StartsWithScores(first)) return kAnyLoss;
    if (is_temporary && growth >= kVastGrowth) return kTolerableLossToSaveMemory;
    // Along a chain of products, the losses would add up.
    return second.has_contraction() && growth < kMinGrowth ? 1 : kTolerableLoss;
  }

  void TryMerge(int first, int second, BufferId shared) {
    if (AreTooLarge(KernelAt(first), KernelAt(second))) {
      Refuse(first, second, "the fused kernel would be too large");
      return;
    }
    if (GathersFrom(KernelAt(second), KernelAt(first))) {
      Refuse(first, second, "its results are read at positions that depend on data");
      return;
    }
    const bool can_move_up = !HasProducerAfter(second, first);
    if (!can_move_up && HasConsumerBefore(first, second)) {
      Refuse(first, second, "other kernels must run between them");
      return;
    }
    Kernel merged = Merge(KernelAt(first), KernelAt(second), shared);
    if (JoinsQueries(merged) || HasQueriesOrKeysIn(merged, shared)) {
      Refuse(first, second, "attention could no longer take a few queries at a time");
      return;
    }
    const Estimate estimate = estimate_(merged);
    const double tolerance = ToleranceFor(KernelAt(first), KernelAt(second), shared);
    if (estimate.cycles > kLaunchCycles &&
        estimate.cycles > kLaunchCycles + tolerance * (CyclesOf(first) + CyclesOf(second))) {
      Refuse(first, second, Cat("the fused kernel would ", estimate.drawback));
      return;
    }

    KernelNode node = std::exchange(graph_.nodes[first], {});
    KernelNode later = std::exchange(graph_.nodes[second], {});
    for (const std::string_view op : later.ops) NoteOp(node.ops, op);
    std::ranges::move(later.refusals, std::back_inserter(node.refusals));
    node.kernel = std::move(merged);
    node.id = merged_into_[first] = merged_into_[second] = can_move_up ? first : second;
    KeepStandingRefusals(node);
    cycles_[node.id] = estimate.cycles;
    graph_.nodes[node.id] = std::move(node);
  }

  // Keeps one refusal for each other group.
  void KeepStandingRefusals(KernelNode& node) {
    std::set<int> seen = {node.id};
    for (Refusal& refusal : node.refusals) refusal.other = GroupOf(refusal.other);
    std::erase_if(node.refusals,
                  [&](const Refusal& refusal) { return !seen.insert(refusal.other).second; });
  }

  KernelGraph& graph_;
  const Estimator& estimate_;
  std::vector<int> merged_into_;
  std::vector<std::optional<double>> cycles_;
  std::vector<int> writers_;
  std::vector<std::vector<int>> readers_;
};

}  // namespace

void GroupKernels(KernelGraph& graph, const Estimator& estimate) { Grouper(graph, estimate).Run(); }

}  // namespace cinn::fusion
