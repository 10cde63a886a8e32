#include "cinn/compile/plan_cache.h"

#include "cinn/common/text.h"
#include "cinn/runtime/lru_cache.h"

namespace cinn {
namespace {

constexpr size_t kMaxPlans = 512;

// A key holds a program's constants, and its plan what is folded from them.
constexpr size_t kMaxBytes = size_t{256} << 20;

std::string KeyOf(const prim::Graph& graph, const Backend& backend) {
  std::string key = Cat(&backend, ";", Join(graph.inputs), ";", Join(graph.outputs), ";");
  for (const prim::Node& node : graph.nodes) {
    if (!prim::IsLargeLiteral(node)) {
      key += prim::StructuralKey(node);
      continue;
    }
    // By its elements, since another program has the same weights at another address.
    key += Cat("literal ", node.type, ";");
    key.append(static_cast<const char*>(node.As<prim::Literal>()->data.data()),
               node.type.num_bytes());
  }
  return key;
}

}  // namespace

std::shared_ptr<const ExecutionPlan> CompileGraphCached(prim::Graph graph, const Backend& backend) {
  // Never destroyed, since other threads may still use it while the process exits.
  static auto* const cache = new LruCache<ExecutionPlan>(kMaxPlans, kMaxBytes);
  std::string key = KeyOf(graph, backend);
  if (auto plan = cache->Find(key)) return plan;
  auto plan = CompileGraph(std::move(graph), backend);
  size_t bytes = key.size();
  for (const Tensor& constant : plan->constants) bytes += constant.type().num_bytes();
  cache->Add(std::move(key), plan, bytes);
  return plan;
}

}  // namespace cinn
