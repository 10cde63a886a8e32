// Appends statements to an ir::Function.
#pragma once

#include <functional>
#include <initializer_list>

#include "cinn/common/scalar_expression.h"
#include "cinn/ir/ir.h"

namespace cinn::ir {

class Builder;

// A defined value. The operators of ScalarExpression apply, and splat a scalar beside a vector.
class Value : public ScalarExpression<Value> {
 public:
  Value(Builder& builder, ValueId id) : builder_(&builder), id_(id) {}

  static Value Apply(ScalarOp op, std::initializer_list<Value> operands);
  Value Like(Scalar value) const;
  Value Cast(DType dtype) const;
  Value Bitcast(DType dtype) const;

  ValueId id() const { return id_; }
  Type type() const;

 private:
  Builder* builder_;
  ValueId id_;
};

class Builder {
 public:
  int AddBuffer(Buffer buffer);
  int AddRegister(Type type);

  // Converts `value` to the type's dtype.
  Value Constant(Type type, Scalar value);
  Value IndexValue(const Index& index, int lanes);
  Value Map(ScalarOp op, DType result, const std::vector<Value>& operands);
  Value Shuffle(Value first, Value second, std::vector<int> lanes);
  // Repeats a scalar; leaves a vector of `lanes` lanes as it is.
  Value Splat(Value value, int lanes);
  Value Load(Address address, int lanes);
  Value Load(Address address, int lanes, Displacement displacement);
  Value Read(int source);
  Value Exchange(Value value, Index source);

  // Names an index that is known to lie in [0, extent).
  Index Bind(const Index& index, int64_t extent);

  void Assign(int destination, Value value);
  void Store(Address address, Value value, bool is_streaming = false);
  void Report(int buffer, Value condition, Value value, LaneMask mask);
  void Prefetch(int buffer, Index offset);
  void Barrier();

  // These emit no loop or branch when the count or the index leaves no choice.
  using LoopBody = std::function<void(const Index& iteration)>;
  void For(const Index& count, const LoopBody& body);
  void If(const Index& index, int64_t equals, const std::function<void()>& body);
  void IfNegative(const Index& index, const std::function<void()>& body);

  // Emits `count` independent sequences of statements, one from each in turn. A processor overlaps
  // their latencies only if it sees them close together.
  void Interleave(size_t count, const std::function<void(size_t sequence)>& emit);

  const Buffer& buffer(int id) const { return function_.buffers[id]; }
  Type TypeOf(ValueId value) const { return function_.values[value]; }

  // Emits the whole function, of which `body` is one of `count` tasks. The builder is then spent.
  Function Finish(int64_t count, const LoopBody& body);

 private:
  Value Define(Type type, Expression expression);
  ir::For MakeLoop(const Index& count, const LoopBody& body);
  Block Capture(const std::function<void()>& body);

  Function function_;
  Block block_;
  int next_variable_ = kThread + 1;
};

}  // namespace cinn::ir
