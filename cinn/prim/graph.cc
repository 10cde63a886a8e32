#include "cinn/prim/graph.h"

#include <algorithm>

#include "cinn/common/check.h"
#include "cinn/common/overloaded.h"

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

void VerifyMap(const Graph& graph, const Node& node, const Map& map) {
  std::vector<DType> dtypes;
  for (const NodeId operand : node.operands) {
    const TensorType& type = graph.nodes[operand].type;
    Check(type.shape == node.type.shape, node.origin, ": a map of ", type, " gives ", node.type);
    dtypes.push_back(type.dtype);
  }
  const std::string_view problem = TypeProblem(map.op, dtypes, node.type.dtype);
  Check(problem.empty(), node.origin, ": ", Name(map.op), ": ", problem);
}

void VerifyView(const TensorType& source, const Node& node, const View& view) {
  Check(source.dtype == node.type.dtype, node.origin, ": a view changes the dtype");
  Check(view.coordinates.size() == source.rank(), node.origin, ": a view has the wrong rank");
  for (int axis = 0; axis < source.rank(); ++axis) {
    // The range of a division is only a bound, so it may reach outside when no value does.
    const Index& coordinate = view.coordinates[axis];
    if (coordinate.size() > coordinate.terms().size()) continue;
    const Range range = coordinate.range();
    Check(range.min >= 0 && range.max < source.shape[axis], node.origin, ": a view reads outside ",
          source);
  }
}

void VerifyReduce(const TensorType& source, const Node& node, const Reduce& reduce) {
  TensorType kept{source.dtype, {}};
  for (int axis = 0; axis < source.rank(); ++axis) {
    if (!std::ranges::binary_search(reduce.axes, axis)) kept.shape.push_back(source.shape[axis]);
  }
  Check(kept == node.type && kept.rank() + reduce.axes.size() == source.rank(), node.origin,
        ": reducing ", source, " cannot give ", node.type);
  const DType operands[] = {source.dtype, source.dtype};
  const std::string_view problem = TypeProblem(reduce.combiner, operands, source.dtype);
  Check(problem.empty(), node.origin, ": reduce by ", Name(reduce.combiner), ": ", problem);
}

void VerifyContract(const Graph& graph, const Node& node, const Contract& contract) {
  const TensorType& source = graph.nodes[node.operands.at(0)].type;
  Check(source == graph.nodes[node.operands.at(1)].type, node.origin,
        ": the factors differ in type");
  Check(IsFloat(source.dtype), node.origin, ": the factors are not floats");
  VerifyReduce(source, node, {ScalarOp::kAdd, contract.axes});
}

std::string Describe(const Node& node) {
  const std::string operands = Join(node.operands, ", ", [](NodeId id) { return Cat("%", id); });
  return std::visit(Overloaded{
                        [](const Input& input) { return Cat("input ", input.position); },
                        [](const Fill& fill) { return Cat("fill ", fill.value); },
                        [](const Literal&) { return Cat("literal"); },
                        [](const Iota&) { return Cat("iota"); },
                        [](const RandomKey&) { return Cat("random key"); },
                        [&](const Map& map) { return Cat(Name(map.op), " ", operands); },
                        [&](const View& view) {
                          return Cat("view ", operands, "[", Join(view.coordinates), "]");
                        },
                        [&](const Reduce& reduce) {
                          return Cat("reduce ", operands, " by ", Name(reduce.combiner), " over ",
                                     ToString(reduce.axes));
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

bool IsTooIntricate(const std::vector<Index>& coordinates) {
  constexpr int64_t kMaxNestedAtoms = 64;
  int64_t nested = 0;
  for (const Index& index : coordinates) nested += index.size() - std::ssize(index.terms());
  return nested > kMaxNestedAtoms;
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
                   key.append(static_cast<const char*>(literal.data.data()), node.type.num_bytes());
                 },
                 [](const Iota&) {},
                 [](const RandomKey&) {},
                 [&](const Map& map) { AppendBytes(key, map.op); },
                 [&](const View& view) { key += Join(view.coordinates) + ";"; },
                 [&](const Reduce& reduce) {
                   AppendBytes(key, reduce.combiner);
                   AppendList(key, reduce.axes);
                 },
                 [&](const Contract& contract) { AppendList(key, contract.axes); },
                 [&](const Call& call) { key += Cat(call, ";"); },
             },
             node.kind);
  return key;
}

void Verify(const Graph& graph) {
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    for (const NodeId operand : node.operands) {
      Check(operand >= 0 && operand < id, "%", id, " uses %", operand, " before it is defined");
    }
    if (const auto* input = node.As<Input>()) {
      Check(graph.inputs.at(input->position) == node.type, "%", id, " mistypes its input");
    } else if (const auto* fill = node.As<Fill>()) {
      Check(fill->value.dtype() == node.type.dtype, "%", id, " mistypes its value");
    } else {
      Check(node.type.num_elements() > 0, "%", id, " is empty but not a fill");
    }
    if (const auto* map = node.As<Map>()) VerifyMap(graph, node, *map);
    if (const auto* view = node.As<View>()) {
      VerifyView(graph.nodes[node.operands.at(0)].type, node, *view);
    }
    if (const auto* reduce = node.As<Reduce>()) {
      VerifyReduce(graph.nodes[node.operands.at(0)].type, node, *reduce);
    }
    if (const auto* contract = node.As<Contract>()) VerifyContract(graph, node, *contract);
  }
  for (const NodeId output : graph.outputs) {
    Check(output >= 0 && output < graph.nodes.size(), "output %", output, " is not defined");
  }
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
