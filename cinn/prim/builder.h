// Records primitives. Ops use it to state their meaning; they have already checked their arguments,
// so a mistake here is an InternalError.
#pragma once

#include <initializer_list>
#include <variant>
#include <vector>

#include "cinn/common/scalar_expression.h"
#include "cinn/prim/graph.h"

namespace cinn::prim {

class Builder;

// A recorded tensor. The operators of ScalarExpression apply, and broadcast as NumPy does.
class Value : public ScalarExpression<Value> {
 public:
  Value(Builder& builder, NodeId id) : builder_(&builder), id_(id) {}

  static Value Apply(ScalarOp op, std::initializer_list<Value> operands);
  Value Like(Scalar value) const;

  Builder& builder() const { return *builder_; }
  NodeId id() const { return id_; }
  // Copies, because recording another node moves the nodes.
  TensorType type() const;
  Shape shape() const { return type().shape; }
  DType dtype() const;

 private:
  Builder* builder_;
  NodeId id_;
};

// Along one axis of a gather. A Value is int64, and broadcasts to the result as in NumPy.
using Coordinate = std::variant<Index, Value>;

enum class Negatives : uint8_t { kRefuse, kCountFromEnd };

class Builder {
 public:
  // Labels the nodes recorded from now on. `op_name` must be static text.
  void set_origin(std::string_view op_name) { origin_ = op_name; }

  // The next argument of the call.
  Value Input(const TensorType& type);
  // Converts `value` to the type's dtype, as Cast does.
  Value Fill(const TensorType& type, Scalar value);
  // Shares the elements, which must not change afterwards.
  Value Literal(const Tensor& data);
  Value Iota(int64_t length);
  Value RandomKey();

  // Any op but the two casts. Operands broadcast as in NumPy.
  Value Map(ScalarOp op, const std::vector<Value>& operands);
  // From any dtype to any other, exactly as Scalar::CastTo.
  Value Cast(Value x, DType dtype);
  // Between dtypes of one size. A bool reads as the byte 0 or 1, and any byte but 0 as true.
  Value Bitcast(Value x, DType dtype);

  // The tensor of `shape` whose element at AxisVariables(shape) is x[coordinates].
  Value View(Value x, const Shape& shape, std::vector<Index> coordinates);
  Value Reshape(Value x, const Shape& shape);
  // Axis i of x becomes axis axes[i] of the result, and stretches if its extent is 1.
  Value Broadcast(Value x, const Shape& shape, const Axes& axes);
  // Aligns the trailing axes.
  Value Broadcast(Value x, const Shape& shape);

  // From any integer dtype to int64 positions in [0, extent). A call that computes an element out
  // of range throws IndexOutOfRange, as this does if `extent` is 0. `argument` must be static text.
  Value CheckIndex(Value index, int64_t extent, std::string_view argument, Negatives negatives);
  // As View, but a coordinate may come from data, and is then clamped to its axis.
  Value Gather(Value x, const Shape& shape, const std::vector<Coordinate>& coordinates);
  // `index` is int64, and has the rank of x. Their other axes broadcast.
  Value TakeAlongAxis(Value x, Value index, int64_t axis);

  // One or more pieces, which differ in type only along `axis`.
  Value Concat(const std::vector<Value>& pieces, int64_t axis);
  // `base`, with element i of `patch` at first + i * strides. The strides are positive.
  Value Overlay(Value base, Value patch, const Shape& first, const Shape& strides);
  // Puts before[i] and after[i] elements of `value` around axis i. Neither is negative.
  Value Pad(Value x, const Shape& before, const Shape& after, Scalar value);

  // Drops `axes`, which are distinct and not negative. No axes means no reduction.
  Value Reduce(ScalarOp combiner, Value x, Axes axes);
  // Leaves each of `axes` with extent 1.
  Value ReduceKeepingDims(ScalarOp combiner, Value x, const Axes& axes);

  // Adds the terms one by one in row-major order, in their own dtype, whatever the schedule.
  Value SumInOrder(Value x, Axes axes);

  // The sum of x * y along `axes`, which it drops. Both have one shape, and are float32 or float64.
  Value Contract(Value x, Value y, Axes axes);

  // No operand may be empty unless the result is.
  Value Call(const Routine& routine, const std::vector<Value>& operands, const TensorType& result);

  const Node& node(Value value) const { return graph_.nodes[value.id()]; }
  Graph Finish(const std::vector<Value>& outputs) &&;

 private:
  Value Add(Node node);
  Value AddReduce(prim::Reduce reduce, Value x);
  Value Convert(ScalarOp cast, Value x, DType dtype);
  Value CastToHalf(Value x, DType dtype);
  Value CastFloatToInteger(Value x, DType dtype);

  Graph graph_;
  std::string_view origin_;
};

}  // namespace cinn::prim
