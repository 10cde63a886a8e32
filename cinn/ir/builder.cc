#include "cinn/ir/builder.h"

#include <algorithm>
#include <utility>

namespace cinn::ir {

Value Value::Apply(ScalarOp op, std::initializer_list<Value> operands) {
  const Value& last = *std::prev(operands.end());
  return last.builder_->Map(op, ResultType(op, last.type().dtype), operands);
}

Value Value::Like(Scalar value) const { return builder_->Constant(type(), value); }

Value Value::Cast(DType dtype) const {
  return dtype == type().dtype ? *this : builder_->Map(ScalarOp::kCast, dtype, {*this});
}

Value Value::Bitcast(DType dtype) const {
  return builder_->Map(ScalarOp::kBitcast, dtype, {*this});
}

Type Value::type() const { return builder_->TypeOf(id_); }

int Builder::AddBuffer(Buffer buffer) {
  function_.buffers.push_back(buffer);
  return static_cast<int>(function_.buffers.size() - 1);
}

int Builder::AddRegister(Type type) {
  function_.registers.push_back(type);
  return static_cast<int>(function_.registers.size() - 1);
}

Value Builder::Define(Type type, Expression expression) {
  const auto id = static_cast<ValueId>(function_.values.size());
  function_.values.push_back(type);
  block_.push_back({Let{id, std::move(expression)}});
  return {*this, id};
}

Value Builder::Constant(Type type, Scalar value) {
  return Define(type, ir::Constant{value.CastTo(type.dtype)});
}

Value Builder::IndexValue(const Index& index, int lanes) {
  return Define({kInt64, lanes}, ir::IndexValue{index});
}

Value Builder::Map(ScalarOp op, DType result, const std::vector<Value>& operands) {
  int lanes = 1;
  for (const Value& operand : operands) lanes = std::max(lanes, operand.type().lanes);
  ir::Map map{op, {}};
  for (const Value& operand : operands) map.operands.push_back(Splat(operand, lanes).id());
  return Define({result, lanes}, std::move(map));
}

Value Builder::Shuffle(Value first, Value second, std::vector<int> lanes) {
  const Type type{first.type().dtype, static_cast<int>(lanes.size())};
  return Define(type, ir::Shuffle{first.id(), second.id(), std::move(lanes)});
}

Value Builder::Splat(Value value, int lanes) {
  return value.type().lanes == lanes ? value : Shuffle(value, value, std::vector<int>(lanes, 0));
}

Value Builder::Load(Address address, int lanes) {
  const Type type{buffer(address.buffer).dtype, lanes};
  return Define(type, ir::Load{std::move(address)});
}

Value Builder::Load(Address address, int lanes, Displacement displacement) {
  const Type type{buffer(address.buffer).dtype, lanes};
  return Define(type, ir::Load{std::move(address), displacement});
}

Value Builder::Read(int source) { return Define(function_.registers[source], ir::Read{source}); }

Value Builder::Exchange(Value value, Index source) {
  return Define(value.type(), ir::Exchange{value.id(), std::move(source)});
}

Index Builder::Bind(const Index& index, int64_t extent) {
  if (index.is_constant()) return index;
  if (extent == 1) return 0;
  block_.push_back({ir::Bind{next_variable_, index}});
  return Index::Variable(next_variable_++, extent);
}

void Builder::Barrier() { block_.push_back({ir::Barrier{}}); }

void Builder::Assign(int destination, Value value) {
  block_.push_back({ir::Assign{destination, value.id()}});
}

void Builder::Store(Address address, Value value, bool is_streaming) {
  block_.push_back({ir::Store{std::move(address), value.id(), is_streaming}});
}

void Builder::Report(int buffer, Value condition, Value value, LaneMask mask) {
  block_.push_back({ir::Report{buffer, condition.id(), value.id(), mask}});
}

void Builder::Prefetch(int buffer, Index offset) {
  block_.push_back({ir::Prefetch{buffer, std::move(offset)}});
}

Block Builder::Capture(const std::function<void()>& body) {
  Block outer = std::exchange(block_, {});
  body();
  return std::exchange(block_, std::move(outer));
}

For Builder::MakeLoop(const Index& count, const LoopBody& body) {
  const int variable = next_variable_++;
  return {variable, count, Capture([&] { body(Index::Variable(variable, count.range().max)); })};
}

void Builder::For(const Index& count, const LoopBody& body) {
  if (count.range().max <= 0) return;
  if (count == 1) {
    body(0);
    return;
  }
  ir::For loop = MakeLoop(count, body);
  block_.push_back({std::move(loop)});
}

void Builder::If(const Index& index, int64_t equals, const std::function<void()>& body) {
  if (index.is_constant()) {
    if (index == equals) body();
    return;
  }
  ir::If branch{index, /*is_less=*/false, equals, Capture(body)};
  block_.push_back({std::move(branch)});
}

void Builder::IfNegative(const Index& index, const std::function<void()>& body) {
  if (index.range().max < 0) {
    body();
  } else if (index.range().min < 0) {
    ir::If branch{index - index.constant(), /*is_less=*/true, -index.constant(), Capture(body)};
    block_.push_back({std::move(branch)});
  }
}

void Builder::Interleave(size_t count, const std::function<void(size_t)>& emit) {
  std::vector<Block> sequences(count);
  size_t longest = 0;
  for (size_t sequence = 0; sequence < count; ++sequence) {
    sequences[sequence] = Capture([&] { emit(sequence); });
    longest = std::max(longest, sequences[sequence].size());
  }
  for (size_t step = 0; step < longest; ++step) {
    for (Block& sequence : sequences) {
      if (step < sequence.size()) block_.push_back(std::move(sequence[step]));
    }
  }
}

Function Builder::Finish(int64_t count, const LoopBody& body) {
  function_.tasks = MakeLoop(count, body);
  return std::move(function_);
}

}  // namespace cinn::ir
