#include "cinn/prim/rewrites.h"

namespace cinn::prim {
namespace {

constexpr void (*kPipeline[])(Graph&) = {
    ComposeViews,
    MergeDuplicates,  // After composing, which makes more nodes equal.
    RemoveDead,       // Last: the rewrites above leave unused nodes.
};

}  // namespace

void Simplify(Graph& graph) {
  Verify(graph);
  for (const auto rewrite : kPipeline) rewrite(graph);
  Verify(graph);
}

}  // namespace cinn::prim
