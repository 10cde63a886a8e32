#include "cinn/fusion/on_demand.h"

#include <algorithm>
#include <map>

#include "cinn/fusion/axes.h"

namespace cinn::fusion {
namespace {

// Indices are checked in full, so a stage that checks any cannot leave out points.
bool CanComputeParts(const KernelNode& node) {
  if (!node.can_merge() || node.kernel.stages.size() != 1) return false;
  const Stage& stage = node.kernel.stages.front();
  return stage.reduced.empty() && stage.results.size() == 1 &&
         std::ranges::none_of(stage.values, [](const Value& value) {
           return std::holds_alternative<CheckedIndex>(value.kind);
         });
}

Kernel WithProducer(Kernel consumer, Kernel producer) {
  while (!producer.outer.empty()) MoveInward(producer, producer.outer.back().id);
  Renaming renaming;
  for (int id = 0; id < producer.next_axis; ++id) renaming[id] = consumer.next_axis++;
  Stage& stage = producer.stages.front();
  Rename(stage, renaming);
  stage.is_on_demand = true;
  consumer.stages.insert(consumer.stages.begin(), std::move(stage));
  return consumer;
}

class Inliner {
 public:
  Inliner(KernelGraph& graph, const std::function<bool(const Kernel&)>& is_faster)
      : graph_(graph),
        is_faster_(is_faster),
        writers_(graph.buffers.size()),
        reads_(graph.buffers.size()) {
    for (KernelNode& node : graph.nodes) {
      for (const BufferId buffer : node.Reads()) ++reads_[buffer];
      for (const BufferId buffer : node.Writes()) writers_[buffer] = &node;
    }
  }

  void Run() {
    for (KernelNode& node : graph_.nodes) {
      if (!node.can_merge() || !node.kernel.stages.front().fuses_products()) continue;
      for (const Access& load : node.kernel.stages.front().loads()) {
        if (TryTaking(node, load.buffer)) break;
      }
    }
    std::erase_if(graph_.nodes, [&](const KernelNode& node) { return takers_.contains(node.id); });
    for (KernelNode& node : graph_.nodes) {
      for (Refusal& refusal : node.refusals) {
        if (takers_.contains(refusal.other)) refusal.other = takers_[refusal.other];
      }
      std::erase_if(node.refusals, [&](const Refusal& one) { return one.other == node.id; });
    }
  }

 private:
  bool TryTaking(KernelNode& consumer, BufferId id) {
    Buffer& buffer = graph_.buffers[id];
    if (buffer.role != Buffer::Role::kTemporary || reads_[id] != 1) return false;
    const KernelNode& producer = *writers_[id];
    if (!CanComputeParts(producer)) return false;
    Kernel joint = WithProducer(consumer.kernel, producer.kernel);
    if (joint.cost() > kMaxKernelCost || !is_faster_(joint)) return false;

    buffer.role = Buffer::Role::kTile;
    consumer.kernel = std::move(joint);
    std::vector<std::string_view> ops = producer.ops;
    for (const std::string_view op : consumer.ops) NoteOp(ops, op);
    consumer.ops = std::move(ops);
    std::ranges::copy(producer.refusals, std::back_inserter(consumer.refusals));
    takers_[producer.id] = consumer.id;
    return true;
  }

  KernelGraph& graph_;
  const std::function<bool(const Kernel&)>& is_faster_;
  std::vector<const KernelNode*> writers_;
  std::vector<int> reads_;
  std::map<int, int> takers_;  // From each moved node's id to that of its consumer.
};

}  // namespace

void ComputeOnDemand(KernelGraph& graph, const std::function<bool(const Kernel&)>& is_faster) {
  Inliner(graph, is_faster).Run();
}

}  // namespace cinn::fusion
