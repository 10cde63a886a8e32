#include "cinn/prim/builder.h"

#include <algorithm>
#include <numeric>

#include "cinn/common/check.h"

namespace cinn::prim {
namespace {

Shape CommonShape(const std::vector<Value>& operands) {
  Shape common;
  for (const Value& operand : operands) {
    const Shape& shape = operand.builder().node(operand).type.shape;
    if (shape.size() > common.size())
      common.insert(common.begin(), shape.size() - common.size(), 1);
    for (size_t back = 1; back <= shape.size(); ++back) {
      const int64_t extent = shape[shape.size() - back];
      if (extent != 1) common[common.size() - back] = extent;
    }
  }
  return common;
}

// The axes ascend.
TensorType WithoutAxes(const TensorType& source, const Axes& axes) {
  TensorType result{source.dtype, {}};
  for (int axis = 0; axis < source.rank(); ++axis) {
    if (!std::ranges::binary_search(axes, axis)) result.shape.push_back(source.shape[axis]);
  }
  return result;
}

// For each axis, false if the node is sure to be the same all along it. It looks only a few nodes
// back, which keeps building linear.
std::vector<bool> VaryingAxes(const Graph& graph, NodeId id, int depth = 8) {
  const Node& node = graph.nodes[id];
  const auto* view = node.As<View>();
  const bool is_traced =
      node.As<Fill>() != nullptr || (depth > 0 && (view != nullptr || node.As<Map>() != nullptr));
  std::vector<bool> varies(node.type.rank(), !is_traced);
  if (!is_traced) return varies;
  for (const NodeId operand : node.operands) {
    const std::vector<bool> from = VaryingAxes(graph, operand, depth - std::ssize(node.operands));
    for (int axis = 0; axis < varies.size(); ++axis) {
      for (int source = 0; source < from.size(); ++source) {
        const bool follows =
            view != nullptr ? view->coordinates[source].DependsOn(axis) : source == axis;
        if (from[source] && follows) varies[axis] = true;
      }
    }
  }
  return varies;
}

}  // namespace

Value Value::Apply(ScalarOp op, std::initializer_list<Value> operands) {
  return operands.begin()->builder().Map(op, operands);
}

Value Value::Like(Scalar value) const { return builder_->Fill(type(), value); }

TensorType Value::type() const { return builder_->node(*this).type; }

DType Value::dtype() const { return builder_->node(*this).type.dtype; }

Value Builder::Add(Node node) {
  // An empty tensor depends on nothing, so no later stage meets an extent of 0.
  if (node.type.num_elements() == 0 && node.As<prim::Input>() == nullptr) {
    node.kind = prim::Fill{Scalar::FromBits(node.type.dtype, 0)};
    node.operands.clear();
  }
  node.origin = origin_;
  graph_.nodes.push_back(std::move(node));
  return {*this, static_cast<NodeId>(graph_.nodes.size() - 1)};
}

Value Builder::Input(const TensorType& type) {
  graph_.inputs.push_back(type);
  return Add({prim::Input{static_cast<int>(graph_.inputs.size() - 1)}, type});
}

Value Builder::Fill(const TensorType& type, Scalar value) {
  return Add({prim::Fill{value.CastTo(type.dtype)}, type});
}

Value Builder::Literal(const Tensor& data) {
  if (data.type().num_elements() == 1) return Fill(data.type(), data.At(0));
  return Add({prim::Literal{data}, data.type()});
}

Value Builder::Iota(int64_t length) { return Add({prim::Iota{}, {kInt64, {length}}}); }

Value Builder::RandomKey() { return Add({prim::RandomKey{}, {kUInt64, {}}}); }

Value Builder::Map(ScalarOp op, const std::vector<Value>& operands) {
  Node node{prim::Map{op}, {ResultType(op, operands.back().dtype()), CommonShape(operands)}};
  for (const Value& operand : operands) {
    node.operands.push_back(Broadcast(operand, node.type.shape).id());
  }
  return Add(std::move(node));
}

Value Builder::Convert(ScalarOp cast, Value x, DType dtype) {
  if (x.dtype() == dtype) return x;
  return Add({prim::Map{cast}, {dtype, x.shape()}, {x.id()}});
}

Value Builder::View(Value x, const Shape& shape, std::vector<Index> coordinates) {
  return Add({prim::View{std::move(coordinates)}, {x.dtype(), shape}, {x.id()}});
}

Value Builder::Reshape(Value x, const Shape& shape) {
  const TensorType source = x.type();
  Check(source.num_elements() == NumElements(shape), origin_, ": a reshape changes the size");
  if (source.shape == shape) return x;
  if (source.num_elements() == 0) return Fill({source.dtype, shape}, 0);
  return View(x, shape, Unflatten(Flatten(AxisVariables(shape), shape), source.shape));
}

Value Builder::Broadcast(Value x, const Shape& shape, const Axes& axes) {
  const Shape source = x.shape();
  std::vector<Index> coordinates;
  for (size_t axis = 0; axis < source.size(); ++axis) {
    Check(source[axis] == 1 || source[axis] == shape.at(axes.at(axis)), origin_,
          ": a broadcast changes an extent");
    coordinates.push_back(Index::Variable(static_cast<int>(axes[axis]), source[axis]));
  }
  return View(x, shape, std::move(coordinates));
}

Value Builder::Broadcast(Value x, const Shape& shape) {
  const Shape& source = node(x).type.shape;
  if (source == shape) return x;
  Axes axes(source.size());
  std::iota(axes.begin(), axes.end(), shape.size() - source.size());
  return Broadcast(x, shape, axes);
}

Value Builder::AddReduce(prim::Reduce reduce, Value x) {
  std::ranges::sort(reduce.axes);
  const TensorType source = x.type();
  const TensorType result = WithoutAxes(source, reduce.axes);
  if (source.num_elements() == 0) return Fill(result, Identity(reduce.combiner, source.dtype));
  if (source.num_elements() == result.num_elements()) return Reshape(x, result.shape);
  return Add({std::move(reduce), result, {x.id()}});
}

Value Builder::Reduce(ScalarOp combiner, Value x, Axes axes) {
  return AddReduce({combiner, std::move(axes)}, x);
}

Value Builder::SumInOrder(Value x, Axes axes) {
  return AddReduce({ScalarOp::kAdd, std::move(axes), /*is_ordered=*/true}, x);
}

Value Builder::ReduceKeepingDims(ScalarOp combiner, Value x, const Axes& axes) {
  Shape shape = x.shape();
  for (const int64_t axis : axes) shape.at(axis) = 1;
  return Reshape(Reduce(combiner, x, axes), shape);
}

Value Builder::Contract(Value x, Value y, Axes axes) {
  std::ranges::sort(axes);
  const TensorType source = x.type();
  const TensorType result = WithoutAxes(source, axes);
  if (source.num_elements() == 0) return Fill(result, 0);
  if (source.num_elements() == result.num_elements()) return Reshape(x * y, result.shape);

  // Along a kept axis on which neither factor depends, one sum serves all.
  const std::vector<bool> x_varies = VaryingAxes(graph_, x.id());
  const std::vector<bool> y_varies = VaryingAxes(graph_, y.id());
  Shape needed = source.shape;
  for (int axis = 0; axis < source.rank(); ++axis) {
    if (!x_varies[axis] && !y_varies[axis] && !std::ranges::binary_search(axes, axis))
      needed[axis] = 1;
  }
  if (needed != source.shape) {
    const std::vector<Index> first = AxisVariables(needed);
    return Broadcast(Contract(View(x, needed, first), View(y, needed, first), axes), result.shape);
  }
  return Add({prim::Contract{std::move(axes)}, result, {x.id(), y.id()}});
}

Value Builder::Call(const Routine& routine, const std::vector<Value>& operands,
                    const TensorType& result) {
  prim::Call call{.routine = routine, .result = result};
  Node node{.type = result};
  for (const Value& operand : operands) {
    Check(operand.type().num_elements() > 0 || result.num_elements() == 0, origin_,
          ": a routine gets an empty operand");
    call.operands.push_back(operand.type());
    node.operands.push_back(operand.id());
  }
  Check(!call.updates_in_place() || call.operands.front() == result, origin_,
        ": an update changes the type");
  node.kind = std::move(call);
  return Add(std::move(node));
}

Graph Builder::Finish(const std::vector<Value>& outputs) && {
  for (const Value& output : outputs) graph_.outputs.push_back(output.id());
  return std::move(graph_);
}

}  // namespace cinn::prim
