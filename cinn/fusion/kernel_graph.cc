#include "cinn/fusion/kernel_graph.h"

#include <algorithm>
#include <map>

#include "cinn/common/text.h"

namespace cinn::fusion {
namespace {

std::string Describe(const Buffer& buffer) {
  switch (buffer.role) {
    case Buffer::Role::kInput: return Cat("input ", buffer.position);
    case Buffer::Role::kOutput: return Cat("output ", buffer.position);
    case Buffer::Role::kConstant: return "constant";
    case Buffer::Role::kRandomKey: return "random key";
    case Buffer::Role::kIndexFault: return "index fault";
    case Buffer::Role::kPart: return Cat("b", buffer.position, " from byte ", buffer.start);
    case Buffer::Role::kTile: return "tile";
    case Buffer::Role::kTemporary:
    case Buffer::Role::kUnused: break;
  }
  return "temporary";
}

void Print(std::ostream& out, const RoutineStep& step) {
  out << "  b" << step.result << " = " << step.call << " on ";
  out << Join(step.operands, ", ", [](BufferId id) { return Cat("b", id); });
  out << (step.call.updates_in_place() ? " in place\n" : "\n");
}

}  // namespace

std::vector<BufferId> KernelNode::Reads() const {
  std::vector<BufferId> buffers;
  if (routine) {
    buffers = routine->operands;
    if (routine->call.updates_in_place()) buffers.push_back(routine->result);
  }
  for (const Stage& stage : kernel.stages) {
    for (const Access& load : stage.loads()) buffers.push_back(load.buffer);
  }
  return buffers;
}

std::vector<BufferId> KernelNode::Writes() const {
  std::vector<BufferId> buffers;
  if (routine) buffers.push_back(routine->result);
  for (const Stage& stage : kernel.stages) {
    for (const Result& result : stage.results) buffers.push_back(result.destination.buffer);
  }
  return buffers;
}

BufferId KernelGraph::Add(Buffer buffer) {
  buffers.push_back(std::move(buffer));
  return static_cast<BufferId>(buffers.size() - 1);
}

void NoteOp(std::vector<std::string_view>& ops, std::string_view op) {
  if (!op.empty() && std::ranges::find(ops, op) == ops.end()) ops.push_back(op);
}

std::ostream& operator<<(std::ostream& out, const KernelGraph& graph) {
  for (BufferId id = 0; id < graph.buffers.size(); ++id) {
    const Buffer& buffer = graph.buffers[id];
    if (buffer.role == Buffer::Role::kUnused) continue;
    out << "b" << id << ": " << buffer.type << ", " << Describe(buffer) << "\n";
  }
  std::map<int, size_t> positions;
  for (size_t position = 0; position < graph.nodes.size(); ++position) {
    positions[graph.nodes[position].id] = position;
  }
  for (size_t position = 0; position < graph.nodes.size(); ++position) {
    const KernelNode& node = graph.nodes[position];
    out << "\nkernel " << position << " (" << Join(node.ops) << ")\n";
    for (const Refusal& refusal : node.refusals) {
      out << "  not fused with kernel " << positions.at(refusal.other) << ": " << refusal.reason
          << "\n";
    }
    if (node.routine) {
      Print(out, *node.routine);
    } else {
      out << node.kernel;
    }
  }
  return out;
}

}  // namespace cinn::fusion
