#include <algorithm>

#include "cinn/common/check.h"
#include "cinn/prim/graph.h"

namespace cinn::prim {
namespace {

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

void VerifyGather(const Graph& graph, const Node& node, const Gather& gather) {
  VerifyView(graph.nodes[node.operands.at(0)].type, node, {gather.coordinates});
  for (size_t k = 0; k < gather.axes.size(); ++k) {
    const TensorType& index = graph.nodes[node.operands.at(k + 1)].type;
    Check(index == TensorType{kInt64, node.type.shape}, node.origin, ": a gather of ", node.type,
          " has indices ", index);
  }
}

void VerifyConcat(const Graph& graph, const Node& node, const Concat& concat) {
  TensorType expected = node.type;
  for (size_t piece = 0; piece < node.operands.size(); ++piece) {
    expected.shape.at(concat.axis) = concat.starts.at(piece + 1) - concat.starts[piece];
    const TensorType& type = graph.nodes[node.operands[piece]].type;
    Check(type == expected, node.origin, ": ", type, " is no piece of ", node.type);
  }
}

void VerifyOverlay(const Graph& graph, const Node& node, const Overlay& overlay) {
  const TensorType& patch = graph.nodes[node.operands.at(1)].type;
  bool fits = graph.nodes[node.operands.front()].type == node.type &&
              patch.dtype == node.type.dtype && patch.rank() == node.type.rank();
  for (int axis = 0; fits && axis < patch.rank(); ++axis) {
    const int64_t first = overlay.first.at(axis);
    const int64_t stride = overlay.strides.at(axis);
    fits = first >= 0 && stride > 0 &&
           first + (patch.shape[axis] - 1) * stride < node.type.shape[axis];
  }
  Check(fits, node.origin, ": ", patch, " does not fit its place in ", node.type);
}

}  // namespace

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
    if (const auto* gather = node.As<Gather>()) VerifyGather(graph, node, *gather);
    if (const auto* concat = node.As<Concat>()) VerifyConcat(graph, node, *concat);
    if (const auto* overlay = node.As<Overlay>()) VerifyOverlay(graph, node, *overlay);
  }
  for (const NodeId output : graph.outputs) {
    Check(output >= 0 && output < graph.nodes.size(), "output %", output, " is not defined");
  }
}

}  // namespace cinn::prim
