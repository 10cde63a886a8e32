#include "cinn/compile/plan_cache.h"

#include "cinn/common/text.h"
#include "cinn/runtime/lru_cache.h"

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

}  // namespace

std::shared_ptr<const ExecutionPlan> CompileGraphCached(prim::Graph graph, const Backend& backend) {
  // Never destroyed, since other threads may still use it while the process exits.
  static auto* const cache = new LruCache<ExecutionPlan>(kMaxPlans, kMaxKeyBytes);
  std::string key = KeyOf(graph, backend);
  if (auto plan = cache->Find(key)) return plan;
  auto plan = CompileGraph(std::move(graph), backend);
  const size_t bytes = key.size();
  cache->Add(std::move(key), plan, bytes);
  return plan;
}

}  // namespace cinn
