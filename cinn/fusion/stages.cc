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
    const auto* reduce = is_copy ? nullptr : node.As<prim::Reduce>();
    const NodeId source = reduce != nullptr ? node.operands.front() : root;
    const Shape& domain = nodes_[source].type.shape;

    Kernel kernel;
    Coordinates kept;
    for (const int64_t extent : domain) {
      const Axis axis = kernel.NewAxis(extent);
      const bool is_reduced = reduce != nullptr && std::ranges::count(reduce->axes, axis.id) > 0;
      if (!is_reduced) kept.push_back(axis.variable());
      if (extent > 1) (is_reduced ? stage_.reduced : kernel.outer).push_back(axis);
    }
    Result result{.value = ValueAt(source, prim::AxisVariables(domain)),
                  .destination = {destination, Flatten(kept, node.type.shape)},
                  .dtype = node.type.dtype};
    if (reduce != nullptr) result.combiner = reduce->combiner;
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
    } else if (is_root[id] && destinations[id].empty()) {
      destinations[id].push_back(kernels.Add({Buffer::Role::kTemporary, node.type}));
    }
    // The first destination gets the computation, and any other a copy.
    for (const BufferId destination : destinations[id]) {
      kernels.nodes.push_back(StageBuilder(graph, buffers).Build(id, destination));
      if (buffers[id] == kNotStored) buffers[id] = destination;
    }
  }
  return kernels;
}

}  // namespace cinn::fusion
