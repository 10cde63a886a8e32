// A whole program as kernels, and the buffers between them.
#pragma once

#include <string>

#include "cinn/fusion/kernel.h"
#include "cinn/runtime/tensor.h"

namespace cinn::fusion {

struct Buffer {
  enum class Role : uint8_t {
    kInput,
    kOutput,
    kConstant,
    kTemporary,  // Passes between kernels.
    kTile,       // Passes between stages, and holds the elements of one outer point.
    kUnused,     // Fusion left nothing to store.
  };

  Role role;
  TensorType type;
  int position = 0;  // Among the inputs, the outputs or KernelGraph::constants.
};

// Why a kernel was not fused with another that writes or also reads one of its operands.
struct Refusal {
  int other;  // A KernelNode::id.
  std::string reason;
};

struct KernelNode {
  int id;  // Stays the same when nodes are inserted or removed.
  Kernel kernel;
  std::vector<std::string_view> ops;  // The kinds of op that it computes.
  std::vector<Refusal> refusals;
};

struct KernelGraph {
  std::vector<Buffer> buffers;
  std::vector<Tensor> constants;
  std::vector<KernelNode> nodes;  // In an order in which they can run.

  BufferId Add(Buffer buffer);
};

// Adds `op` to a list of ops unless it is there already.
void NoteOp(std::vector<std::string_view>& ops, std::string_view op);

std::ostream& operator<<(std::ostream& out, const KernelGraph& graph);

}  // namespace cinn::fusion
