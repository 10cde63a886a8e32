#include <unordered_map>

#include "cinn/prim/rewrites.h"

namespace cinn::prim {

void MergeDuplicates(Graph& graph) {
  std::unordered_map<std::string, NodeId> first_with_key;
  ReplaceNodes(graph, [&](NodeId id) {
    return first_with_key.try_emplace(StructuralKey(graph.nodes[id]), id).first->second;
  });
}

}  // namespace cinn::prim
