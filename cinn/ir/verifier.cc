#include <algorithm>
#include <utility>

#include "cinn/common/check.h"
#include "cinn/ir/ir.h"

namespace cinn::ir {
namespace {

class Verifier {
 public:
  explicit Verifier(const Function& function)
      : function_(function), is_visible_(function.values.size()) {
    if (function.threads > 1) variables_.push_back(kThread);
  }

  void Verify(const For& loop) {
    VerifyIndex(loop.count, 1);
    Introduce(loop.variable, loop.count);
    VerifyUnder(loop.count, loop.body);
    variables_.pop_back();
  }

 private:
  bool IsBound(int variable) const { return std::ranges::count(variables_, variable) > 0; }

  void Introduce(int variable, const Index& source) {
    Check(variable > kThread && !IsBound(variable), "i", variable, " is bound twice");
    variables_.push_back(variable);
    if (VariesByThread(source)) per_thread_.push_back(variable);
  }

  bool VariesByThread(const Index& index) const {
    return std::ranges::any_of(per_thread_,
                               [&](int variable) { return index.DependsOn(variable); });
  }

  // Verifies a block that `control` decides whether to run.
  void VerifyUnder(const Index& control, const Block& block) {
    const bool was_divergent =
        std::exchange(is_divergent_, is_divergent_ || VariesByThread(control));
    Verify(block);
    is_divergent_ = was_divergent;
  }

  Type Use(ValueId value) const {
    Check(is_visible_.at(value), "value ", value, " is used where it is not defined");
    return function_.values[value];
  }

  void VerifyIndex(const Index& index, int lanes) const {
    for (const Index::Term& term : index.terms()) {
      const Atom& atom = *term.atom;
      if (!atom.is_variable()) {
        VerifyIndex(atom.operand, lanes);
      } else if (atom.variable == kLane) {
        Check(lanes > 1, "a scalar depends on the lane");
      } else {
        Check(IsBound(atom.variable), "i", atom.variable, " is used outside its loop");
      }
    }
  }

  void VerifyAddress(const Address& address, Type type) const {
    Check(function_.buffers.at(address.buffer).dtype == type.dtype,
          "an access has the wrong dtype");
    Check(address.mask != 0 && (address.mask & ~FirstLanes(type.lanes)) == 0,
          "a mask does not fit");
    VerifyIndex(address.offset, type.lanes);
  }

  static void Verify(const Constant& constant, Type type) {
    Check(constant.value.dtype() == type.dtype, "a constant has the wrong dtype");
  }

  void Verify(const IndexValue& value, Type type) const {
    Check(type.dtype == kInt64, "an index is not int64");
    VerifyIndex(value.index, type.lanes);
  }

  void Verify(const Map& map, Type type) const {
    std::vector<DType> dtypes;
    for (const ValueId operand : map.operands) {
      Check(Use(operand).lanes == type.lanes, Name(map.op), ": lane counts differ");
      dtypes.push_back(Use(operand).dtype);
    }
    const std::string_view problem = TypeProblem(map.op, dtypes, type.dtype);
    Check(problem.empty(), Name(map.op), ": ", problem);
  }

  void Verify(const Shuffle& shuffle, Type type) const {
    const Type source = Use(shuffle.first);
    Check(source == Use(shuffle.second) && source.dtype == type.dtype &&
              shuffle.lanes.size() == type.lanes,
          "a shuffle's types differ");
    for (const int lane : shuffle.lanes) {
      Check(lane >= -1 && lane < 2 * source.lanes, "a shuffle picks lane ", lane, " of ", source);
    }
  }

  void Verify(const Load& load, Type type) const {
    VerifyAddress(load.address, type);
    if (!load.displacement) return;
    const Type index = Use(load.displacement->value);
    Check(index.dtype == kInt64 && (index.lanes == 1 || index.lanes == type.lanes), "a load of ",
          type, " is displaced by ", index);
  }

  void Verify(const Read& read, Type type) const {
    Check(function_.registers.at(read.source) == type, "a register is read as ", type);
  }

  void Verify(const Exchange& exchange, Type type) const {
    Check(Use(exchange.value) == type, "an exchange changes the type");
    Check(!is_divergent_, "some threads may miss an exchange");
    VerifyIndex(exchange.source, 1);
  }

  void Verify(const Barrier& /*barrier*/) const {
    Check(!is_divergent_, "some threads may miss a barrier");
  }

  void Verify(const Bind& bind) {
    VerifyIndex(bind.index, 1);
    Introduce(bind.variable, bind.index);
  }

  void Verify(const Let& let) {
    const Type type = function_.values.at(let.value);
    Check(type.lanes >= 1 && type.lanes <= kMaxLanes, "a value has ", type.lanes, " lanes");
    std::visit([&](const auto& expression) { Verify(expression, type); }, let.expression);
    is_visible_[let.value] = true;
  }

  void Verify(const Assign& assign) const {
    Check(function_.registers.at(assign.destination) == Use(assign.value),
          "a register is assigned the wrong type");
  }

  void Verify(const Store& store) const {
    const Address& address = store.address;
    const Type type = Use(store.value);
    VerifyAddress(address, type);
    Check(function_.buffers[address.buffer].role != Buffer::Role::kInput, "an input is written");
    if (!store.is_streaming) return;
    const Index start = address.offset - Index::Variable(kLane, type.lanes);
    Check(address.mask == FirstLanes(type.lanes) && !start.DependsOn(kLane) &&
              start.IsMultipleOf(type.lanes),
          "a streaming store is not of a whole aligned vector");
  }

  void Verify(const Report& report) const {
    const Type type = Use(report.value);
    VerifyAddress({report.buffer, 0, report.mask}, type);
    Check(Use(report.condition) == Type{kBool, type.lanes}, "a report has the wrong condition");
    Check(function_.buffers[report.buffer].role == Buffer::Role::kOutput,
          "a report goes to no output");
  }

  void Verify(const Prefetch& prefetch) const { VerifyIndex(prefetch.offset, 1); }

  void Verify(const If& branch) {
    VerifyIndex(branch.index, 1);
    VerifyUnder(branch.index, branch.body);
  }

  void Verify(const Block& block) {
    const size_t enclosing_variables = variables_.size();
    for (const Statement& statement : block) {
      std::visit([&](const auto& kind) { Verify(kind); }, statement.kind);
    }
    for (const Statement& statement : block) {
      if (const auto* let = std::get_if<Let>(&statement.kind)) is_visible_[let->value] = false;
    }
    variables_.resize(enclosing_variables);
  }

  const Function& function_;
  std::vector<bool> is_visible_;
  std::vector<int> variables_;
  std::vector<int> per_thread_ = {kThread};  // Variables that may differ between threads.
  bool is_divergent_ = false;
};

}  // namespace

void Verify(const Function& function) { Verifier(function).Verify(function.tasks); }

}  // namespace cinn::ir
