#include "cinn/fusion/stages.h"

#include <algorithm>
#include <ranges>

#include "cinn/fusion/roots.h"
#include "cinn/fusion/stage_builder.h"
#include "cinn/prim/rewrites.h"

namespace cinn::fusion {
namespace {

using prim::Node;
using prim::NodeId;

// Buffers are flat, so the operand of a reshape can be written straight into the reshape's place.
NodeId SkipReshape(const prim::Graph& graph, NodeId id) {
  const Node& node = graph.nodes[id];
  return prim::IsReshape(graph, node) ? node.operands.front() : id;
}

void SkipReshapesBeforeRoutines(prim::Graph& graph) {
  for (Node& node : graph.nodes) {
    if (node.As<prim::Call>() == nullptr) continue;
    for (NodeId& operand : std::span(node.operands).last(SeenOperands(node).size())) {
      operand = SkipReshape(graph, operand);
    }
  }
}

void AddRoutine(KernelGraph& kernels, const prim::Graph& graph, const NodeBuffers& buffers,
                const Node& node, BufferId destination) {
  RoutineStep step{.call = std::get<prim::Call>(node.kind), .result = destination};
  if (step.call.updates_in_place()) {
    const NodeId initial = node.operands.front();
    kernels.nodes.push_back(
        BuildStage(graph, buffers, initial, {destination, graph.nodes[initial].type.shape}));
  }
  for (const NodeId operand : SeenOperands(node)) step.operands.push_back(buffers.values[operand]);
  kernels.nodes.push_back({.ops = {node.origin}, .routine = std::move(step)});
}

void AddParts(KernelGraph& kernels, const prim::Graph& graph, const NodeBuffers& buffers,
              const Node& node, BufferId destination) {
  const auto& concat = std::get<prim::Concat>(node.kind);
  const Shape& shape = node.type.shape;
  const int64_t stride = NumElements(Shape(shape.begin() + concat.axis + 1, shape.end()));
  for (size_t part = 0; part < node.operands.size(); ++part) {
    kernels.nodes.push_back(BuildStage(graph, buffers, node.operands[part],
                                       {destination, shape, concat.starts[part] * stride}));
    kernels.nodes.back().writes_a_part = true;
  }
}

// A root may be left without readers, where the ranges of a stage rule out a source.
void RemoveUnread(KernelGraph& kernels) {
  std::vector<bool> is_read(kernels.buffers.size());
  std::vector<KernelNode> kept;
  for (KernelNode& node : std::views::reverse(kernels.nodes)) {
    const BufferId written = node.Writes().front();
    Buffer& buffer = kernels.buffers[written];
    if (buffer.role != Buffer::Role::kOutput && !is_read[written]) {
      buffer.role = Buffer::Role::kUnused;
      continue;
    }
    for (const BufferId operand : node.Reads()) is_read[operand] = true;
    kept.push_back(std::move(node));
  }
  std::ranges::reverse(kept);
  kernels.nodes = std::move(kept);
}

}  // namespace

KernelGraph BuildStages(prim::Graph graph) {
  KernelGraph kernels;
  for (int position = 0; position < graph.inputs.size(); ++position) {
    kernels.Add({Buffer::Role::kInput, graph.inputs[position], position});
  }
  const auto first_output = static_cast<BufferId>(kernels.buffers.size());
  for (int position = 0; position < graph.outputs.size(); ++position) {
    NodeId& output = graph.outputs[position];
    kernels.Add({Buffer::Role::kOutput, graph.nodes[output].type, position});
    output = SkipReshape(graph, output);
  }
  SkipReshapesBeforeRoutines(graph);
  prim::RemoveDead(graph);

  std::vector<std::vector<BufferId>> destinations(graph.nodes.size());
  for (int position = 0; position < graph.outputs.size(); ++position) {
    destinations[graph.outputs[position]].push_back(first_output + position);
  }
  const std::vector<bool> is_root = ChooseRoots(graph);
  const std::vector<BufferId> none(graph.nodes.size(), kNotStored);
  NodeBuffers buffers{none, none};
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (node.type.num_elements() == 0) continue;
    BufferId& stored = buffers.values[id];
    if (const auto* input = node.As<prim::Input>()) {
      stored = input->position;
    } else if (const auto* literal = node.As<prim::Literal>()) {
      const auto position = static_cast<int>(kernels.constants.size());
      stored = kernels.Add({Buffer::Role::kConstant, node.type, position});
      kernels.constants.push_back(literal->data);
    } else if (node.As<prim::RandomKey>() != nullptr) {
      stored = kernels.Add({Buffer::Role::kRandomKey, node.type});
    } else if (is_root[id] && destinations[id].empty()) {
      destinations[id].push_back(kernels.Add({Buffer::Role::kTemporary, node.type}));
    }
    if (const auto* check = node.As<prim::CheckIndex>()) {
      const auto position = static_cast<int>(kernels.index_checks.size());
      buffers.faults[id] = kernels.Add({Buffer::Role::kIndexFault, {kInt64, {}}, position});
      kernels.index_checks.push_back({node.origin, check->argument, check->extent});
    }
    // The first destination gets the computation, and any other a copy.
    for (const BufferId destination : destinations[id]) {
      if (stored == kNotStored && node.As<prim::Call>() != nullptr) {
        AddRoutine(kernels, graph, buffers, node, destination);
      } else if (stored == kNotStored && IsWrittenInParts(node)) {
        AddParts(kernels, graph, buffers, node, destination);
      } else {
        kernels.nodes.push_back(BuildStage(graph, buffers, id, {destination, node.type.shape}));
      }
      if (stored == kNotStored) stored = destination;
    }
  }
  RemoveUnread(kernels);
  return kernels;
}

}  // namespace cinn::fusion
