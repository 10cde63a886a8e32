#include "cinn/compile/plan_cache.h"

#include <list>
#include <unordered_map>

#include "cinn/common/text.h"
#include "cinn/runtime/fork_safe_mutex.h"

namespace cinn {
namespace {

constexpr size_t kMaxPlans = 512;

// A key holds a program's constants, and so does its plan.
constexpr size_t kMaxKeyBytes = size_t{128} << 20;

std::string KeyOf(const prim::Graph& graph, const Backend& backend) {
  std::string key = Cat(&backend, ";", Join(graph.inputs), ";", Join(graph.outputs), ";");
  for (const prim::Node& node : graph.nodes) key += prim::StructuralKey(node);
  return key;
}

// Drops the least recently used plans.
class PlanCache {
 public:
  std::shared_ptr<const ExecutionPlan> Find(const std::string& key) {
    const std::scoped_lock lock(ForkSafeMutex<PlanCache>());
    const auto found = positions_.find(key);
    if (found == positions_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->plan;
  }

  void Add(std::string key, std::shared_ptr<const ExecutionPlan> plan) {
    // Destroyed after the lock is released, because freeing a plan takes other locks.
    std::list<Entry> evicted;
    const std::scoped_lock lock(ForkSafeMutex<PlanCache>());
    if (positions_.contains(key)) return;
    key_bytes_ += key.size();
    entries_.push_front({std::move(key), std::move(plan)});
    positions_[entries_.front().key] = entries_.begin();
    while (entries_.size() > kMaxPlans || (entries_.size() > 1 && key_bytes_ > kMaxKeyBytes)) {
      key_bytes_ -= entries_.back().key.size();
      positions_.erase(entries_.back().key);
      evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
    }
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const ExecutionPlan> plan;
  };

  std::list<Entry> entries_;  // The most recently used first.
  std::unordered_map<std::string_view, std::list<Entry>::iterator> positions_;
  size_t key_bytes_ = 0;
};

}  // namespace

std::shared_ptr<const ExecutionPlan> CompileGraphCached(prim::Graph graph, const Backend& backend) {
  // Never destroyed, since other threads may still use it while the process exits.
  static auto* const cache = new PlanCache;
  std::string key = KeyOf(graph, backend);
  if (auto plan = cache->Find(key)) return plan;
  auto plan = CompileGraph(std::move(graph), backend);
  cache->Add(std::move(key), plan);
  return plan;
}

}  // namespace cinn
