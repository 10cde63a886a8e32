#include "cinn/fusion/stages.h"

#include <algorithm>
#include <map>

#include "cinn/fusion/axes.h"
#include "cinn/fusion/roots.h"
#include "cinn/prim/rewrites.h"

namespace cinn::fusion {
namespace {

using prim::Node;
using prim::NodeId;
using Coordinates = std::vector<Index>;

constexpr BufferId kNotStored = -1;

// Pushes a root's coordinates back through its producers, as far as the values that are in memory.
class StageBuilder {
 public:
  StageBuilder(const prim::Graph& graph, const std::vector<BufferId>& buffers)
      : nodes_(graph.nodes), buffers_(buffers) {}

  KernelNode Build(NodeId root, BufferId destination) && {
    const Node& node = nodes_[root];
    const bool is_copy = buffers_[root] != kNotStored;
    const Axes* reduced = is_copy ? nullptr : node.reduced_axes();
    const Shape& domain = (reduced != nullptr ? nodes_[node.operands.front()] : node).type.shape;

    Kernel kernel;
    Coordinates kept;
    for (const int64_t extent : domain) {
      const Axis axis = kernel.NewAxis(extent);
      const bool is_reduced = reduced != nullptr && std::ranges::count(*reduced, axis.id) > 0;
      if (!is_reduced) kept.push_back(axis.variable());
      if (extent > 1) (is_reduced ? stage_.reduced : kernel.outer).push_back(axis);
    }
    const Coordinates position = prim::AxisVariables(domain);
    Result result{.destination = {destination, Flatten(kept, node.type.shape)},
                  .dtype = node.type.dtype};
    if (reduced == nullptr) {
      result.value = ValueAt(root, position);
    } else if (const auto* reduce = node.As<prim::Reduce>()) {
      result.value = ValueAt(node.operands.front(), position);
      result.combiner = reduce->combiner;
    } else {
      result.value = Product(node, position, kernel.outer);
      result.combiner = ScalarOp::kAdd;
    }
    stage_.results.push_back(std::move(result));
    kernel.stages.push_back(std::move(stage_));
    Normalize(kernel);
    NoteOp(ops_, is_copy ? "copy" : node.origin);
    return {.kernel = std::move(kernel), .ops = std::move(ops_)};
  }

 private:
  // ChooseRoots bounds the size of a stage, and with it the depth of this recursion.
  int ValueAt(NodeId id, const Coordinates& position) {
    const auto [entry, is_new] = known_.try_emplace({id, position});
    if (is_new) entry->second = Compute(id, position);
    return entry->second;
  }

  int Compute(NodeId id, const Coordinates& position) {
    const Node& node = nodes_[id];
    const DType dtype = node.type.dtype;
    if (const auto* fill = node.As<prim::Fill>()) return stage_.Intern({fill->value, dtype});
    if (node.As<prim::Iota>() != nullptr) return stage_.Intern({position.front(), dtype});
    if (buffers_[id] != kNotStored) {
      return stage_.Intern({Access{buffers_[id], Flatten(position, node.type.shape)}, dtype});
    }
    const auto* view = node.As<prim::View>();
    const int value = view != nullptr ? ValueAt(node.operands.front(), prim::Apply(*view, position))
                                      : ComputeMap(node, position);
    NoteOp(ops_, node.origin);
    return value;
  }

  int ComputeMap(const Node& node, const Coordinates& position) {
    Map map{std::get<prim::Map>(node.kind).op, {}};
    for (const NodeId operand : node.operands) map.operands.push_back(ValueAt(operand, position));
    return stage_.Intern({std::move(map), node.type.dtype});
  }

  // Without reuse of both factors, as in a matrix times a vector, it is a sum like any other.
  int Product(const Node& contract, const Coordinates& position, const std::vector<Axis>& kept) {
    const int left = ValueAt(contract.operands[0], position);
    const int right = ValueAt(contract.operands[1], position);
    const auto is_reused = [&](int factor, int other) {
      return std::ranges::any_of(kept, [&](const Axis& axis) {
        return stage_.Varies(other, axis.id) && !stage_.Varies(factor, axis.id);
      });
    };
    stage_.is_contraction = is_reused(left, right) && is_reused(right, left);
    return stage_.Intern({Map{ScalarOp::kMul, {left, right}}, contract.type.dtype});
  }

  const std::vector<Node>& nodes_;
  const std::vector<BufferId>& buffers_;
  std::map<std::pair<NodeId, Coordinates>, int> known_;
  Stage stage_;
  std::vector<std::string_view> ops_;
};

// Buffers are flat, so the operand of a reshape can be written straight into the reshape's place.
NodeId SkipReshape(const prim::Graph& graph, NodeId id) {
  const Node& node = graph.nodes[id];
  const auto* view = node.As<prim::View>();
  if (view == nullptr) return id;
  const Shape& shape = node.type.shape;
  const Shape& source = graph.nodes[node.operands.front()].type.shape;
  const bool keeps_order =
      NumElements(source) == NumElements(shape) &&
      Flatten(view->coordinates, source) == Flatten(prim::AxisVariables(shape), shape);
  return keeps_order ? node.operands.front() : id;
}

void SkipReshapesBeforeRoutines(prim::Graph& graph) {
  for (Node& node : graph.nodes) {
    if (node.As<prim::Call>() == nullptr) continue;
    for (NodeId& operand : std::span(node.operands).last(SeenOperands(node).size())) {
      operand = SkipReshape(graph, operand);
    }
  }
}

void AddRoutine(KernelGraph& kernels, const prim::Graph& graph,
                const std::vector<BufferId>& buffers, const Node& node, BufferId destination) {
  RoutineStep step{.call = std::get<prim::Call>(node.kind), .result = destination};
  if (step.call.updates_in_place()) {
    kernels.nodes.push_back(StageBuilder(graph, buffers).Build(node.operands.front(), destination));
  }
  for (const NodeId operand : SeenOperands(node)) step.operands.push_back(buffers[operand]);
  kernels.nodes.push_back({.ops = {node.origin}, .routine = std::move(step)});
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
  std::vector<BufferId> buffers(graph.nodes.size(), kNotStored);
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (node.type.num_elements() == 0) continue;
    if (const auto* input = node.As<prim::Input>()) {
      buffers[id] = input->position;
    } else if (const auto* literal = node.As<prim::Literal>()) {
      const auto position = static_cast<int>(kernels.constants.size());
      buffers[id] = kernels.Add({Buffer::Role::kConstant, node.type, position});
      kernels.constants.push_back(literal->data);
    } else if (node.As<prim::RandomKey>() != nullptr) {
      buffers[id] = kernels.Add({Buffer::Role::kRandomKey, node.type});
    } else if (is_root[id] && destinations[id].empty()) {
      destinations[id].push_back(kernels.Add({Buffer::Role::kTemporary, node.type}));
    }
    // The first destination gets the computation, and any other a copy.
    for (const BufferId destination : destinations[id]) {
      if (buffers[id] == kNotStored && node.As<prim::Call>() != nullptr) {
        AddRoutine(kernels, graph, buffers, node, destination);
      } else {
        kernels.nodes.push_back(StageBuilder(graph, buffers).Build(id, destination));
      }
      if (buffers[id] == kNotStored) buffers[id] = destination;
    }
  }
  return kernels;
}

}  // namespace cinn::fusion
