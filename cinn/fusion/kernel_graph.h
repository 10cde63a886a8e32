// A whole program as kernels, and the buffers between them.
#pragma once

#include <string>

#include "cinn/fusion/kernel.h"
#include "cinn/prim/routine.h"
#include "cinn/runtime/call_state.h"
#include "cinn/runtime/tensor.h"

namespace cinn::fusion {

struct Buffer {
  enum class Role : uint8_t {
    kInput,
    kOutput,
    kConstant,
    kRandomKey,
    kIndexFault,  // Receives an index that is out of range.
    kTemporary,   // Passes between kernels.
    kTile,        // Passes between stages, and holds the elements of one outer point.
    kPart,        // The bytes of another buffer from `start` on.
    kUnused,      // Fusion left nothing to store.
  };

  Role role;
  TensorType type;
  int position = 0;  // Among the inputs, outputs, constants or index checks. Of a part, the whole.
  int64_t start = 0;
};

// Why a kernel was not fused with another that writes or also reads one of its operands.
struct Refusal {
  int other;  // A KernelNode::id.
  std::string reason;
};

struct RoutineStep {
  prim::Call call;
  std::vector<BufferId> operands;  // Those that the routine sees.
  BufferId result;
};

struct KernelNode {
  int id;                             // Stays the same when nodes are inserted or removed.
  Kernel kernel;                      // Has no stages if there is a routine.
  std::vector<std::string_view> ops;  // The kinds of op that it computes.
  std::vector<Refusal> refusals;
  std::optional<RoutineStep> routine;
  bool writes_a_part = false;  // Of a buffer whose other parts other kernels write.

  bool can_merge() const { return !routine && !writes_a_part; }

  // With repeats.
  std::vector<BufferId> Reads() const;
  std::vector<BufferId> Writes() const;
};

struct KernelGraph {
  std::vector<Buffer> buffers;
  std::vector<Tensor> constants;
  std::vector<IndexCheck> index_checks;
  std::vector<KernelNode> nodes;  // In an order in which they can run.

  BufferId Add(Buffer buffer);
};

// Adds `op` to a list of ops unless it is there already.
void NoteOp(std::vector<std::string_view>& ops, std::string_view op);

std::ostream& operator<<(std::ostream& out, const KernelGraph& graph);

}  // namespace cinn::fusion
