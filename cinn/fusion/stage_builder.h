// Pushes a node's coordinates back through its producers, as far as the values that are in memory.
#pragma once

#include "cinn/fusion/kernel_graph.h"
#include "cinn/prim/graph.h"

namespace cinn::fusion {

inline constexpr BufferId kNotStored = -1;

// The buffers of a graph's nodes, by node.
struct NodeBuffers {
  std::vector<BufferId> values;
  std::vector<BufferId> faults;  // Of index checks.
};

// A box in a buffer.
struct Destination {
  BufferId buffer;
  Shape shape;        // Of the whole buffer.
  int64_t start = 0;  // The offset of the box's first element.
};

// The kernel of one stage that computes `root`, or copies it if it is stored already.
KernelNode BuildStage(const prim::Graph& graph, const NodeBuffers& buffers, prim::NodeId root,
                      const Destination& destination);

}  // namespace cinn::fusion
