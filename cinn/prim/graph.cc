#include "cinn/prim/graph.h"

#include "cinn/common/overloaded.h"
#include "cinn/common/text.h"

namespace cinn::prim {
namespace {

template <typename Plain>
void AppendBytes(std::string& key, const Plain& value) {
  key.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

template <typename Plain>
void AppendList(std::string& key, const std::vector<Plain>& values) {
  AppendBytes(key, values.size());
  for (const Plain& value : values) AppendBytes(key, value);
}

std::string Describe(const Node& node) {
  const std::string operands = Join(node.operands, ", ", [](NodeId id) { return Cat("%", id); });
  return std::visit(
      Overloaded{
          [](const Input& input) { return Cat("input ", input.position); },
          [](const Fill& fill) { return Cat("fill ", fill.value); },
          [](const Literal&) { return Cat("literal"); },
          [](const Iota&) { return Cat("iota"); },
          [](const RandomKey&) { return Cat("random key"); },
          [&](const Map& map) { return Cat(Name(map.op), " ", operands); },
          [&](const View& view) {
            return Cat("view ", operands, "[", Join(view.coordinates), "]");
          },
          [&](const CheckIndex& check) {
            return Cat("check ", operands, " within [", check.counts_from_end ? -check.extent : 0,
                       ", ", check.extent, ")");
          },
          [&](const Gather& gather) {
            return Cat("gather ", operands, " along ", ToString(gather.axes), " from [",
                       Join(gather.coordinates), "]");
          },
          [&](const Concat& concat) { return Cat("concat ", operands, " along ", concat.axis); },
          [&](const Overlay& overlay) {
            return Cat("overlay ", operands, " at ", ToString(overlay.first), " by ",
                       ToString(overlay.strides));
          },
          [&](const Reduce& reduce) {
            return Cat("reduce ", operands, " by ", Name(reduce.combiner), " over ",
                       ToString(reduce.axes), reduce.is_ordered ? " in order" : "");
          },
          [&](const Contract& contract) {
            return Cat("contract ", operands, " over ", ToString(contract.axes));
          },
          [&](const Call& call) { return Cat("call ", call, " on ", operands); },
      },
      node.kind);
}

}  // namespace

const Axes* Node::reduced_axes() const {
  if (const auto* reduce = As<Reduce>()) return &reduce->axes;
  if (const auto* contract = As<Contract>()) return &contract->axes;
  return nullptr;
}

NodeId Graph::Append(Node node) {
  nodes.push_back(std::move(node));
  return static_cast<NodeId>(nodes.size()) - 1;
}

std::vector<Index> AxisVariables(const Shape& shape) {
  std::vector<Index> variables;
  variables.reserve(shape.size());
  for (int axis = 0; axis < shape.size(); ++axis) {
    variables.push_back(Index::Variable(axis, shape[axis]));
  }
  return variables;
}

std::vector<Index> Apply(const View& view, const std::vector<Index>& position) {
  std::vector<Index> source;
  source.reserve(view.coordinates.size());
  for (const Index& coordinate : view.coordinates) {
    source.push_back(
        coordinate.Substitute([&](const Atom& axis) { return position[axis.variable]; }));
  }
  return source;
}

bool IsReshape(const Graph& graph, const Node& node) {
  const auto* view = node.As<View>();
  if (view == nullptr) return false;
  const Shape& shape = node.type.shape;
  const Shape& source = graph.nodes[node.operands.front()].type.shape;
  return NumElements(source) == NumElements(shape) &&
         Flatten(view->coordinates, source) == Flatten(AxisVariables(shape), shape);
}

bool IsTooIntricate(const std::vector<Index>& coordinates) {
  constexpr int64_t kMaxNestedAtoms = 32;
  int64_t nested = 0;
  for (const Index& index : coordinates) nested += index.size() - std::ssize(index.terms());
  return nested > kMaxNestedAtoms;
}

std::vector<int> CountUsers(const Graph& graph) {
  std::vector<int> users(graph.nodes.size());
  for (const Node& node : graph.nodes) {
    for (const NodeId operand : node.operands) ++users[operand];
  }
  for (const NodeId output : graph.outputs) ++users[output];
  return users;
}

void ReplaceNodes(Graph& graph, const std::function<NodeId(NodeId)>& replace) {
  std::vector<NodeId> replacements(graph.nodes.size());
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    for (NodeId& operand : graph.nodes[id].operands) operand = replacements[operand];
    replacements[id] = replace(id);
  }
  for (NodeId& output : graph.outputs) output = replacements[output];
}

std::string StructuralKey(const Node& node) {
  std::string key;
  AppendBytes(key, static_cast<char>(node.kind.index()));
  AppendBytes(key, node.type.dtype);
  AppendList(key, node.type.shape);
  AppendList(key, node.operands);
  std::visit(Overloaded{
                 [&](const Input& input) { AppendBytes(key, input.position); },
                 [&](const Fill& fill) { AppendBytes(key, fill.value.bits()); },
                 [&](const Literal& literal) {
                   const auto* data = static_cast<const char*>(literal.data.data());
                   if (IsLargeLiteral(node)) {
                     AppendBytes(key, reinterpret_cast<uintptr_t>(data));
                   } else {
                     key.append(data, node.type.num_bytes());
                   }
                 },
                 [](const Iota&) {},
                 [](const RandomKey&) {},
                 [&](const Map& map) { AppendBytes(key, map.op); },
                 [&](const View& view) { key += Join(view.coordinates) + ";"; },
                 [&](const CheckIndex& check) {
                   AppendBytes(key, check.extent);
                   AppendBytes(key, check.counts_from_end);
                 },
                 [&](const Gather& gather) {
                   AppendList(key, gather.axes);
                   key += Join(gather.coordinates) + ";";
                 },
                 [&](const Concat& concat) {
                   AppendBytes(key, concat.axis);
                   AppendBytes(key, concat.is_written_in_parts);
                 },
                 [&](const Overlay& overlay) {
                   AppendList(key, overlay.first);
                   AppendList(key, overlay.strides);
                 },
                 [&](const Reduce& reduce) {
                   AppendBytes(key, reduce.combiner);
                   AppendBytes(key, reduce.is_ordered);
                   AppendList(key, reduce.axes);
                 },
                 [&](const Contract& contract) { AppendList(key, contract.axes); },
                 [&](const Call& call) { key += Cat(call, ";"); },
             },
             node.kind);
  return key;
}

bool IsLargeLiteral(const Node& node) {
  constexpr int64_t kMaxSmallBytes = 4096;
  return node.As<Literal>() != nullptr && node.type.num_bytes() > kMaxSmallBytes;
}

std::ostream& operator<<(std::ostream& out, const Graph& graph) {
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    out << "%" << id << ": " << node.type << " = " << Describe(node);
    out << (node.origin.empty() ? "" : "  # ") << node.origin << "\n";
  }
  return out << "return " << Join(graph.outputs, ", ", [](NodeId id) { return Cat("%", id); })
             << "\n";
}

}  // namespace cinn::prim
