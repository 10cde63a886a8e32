#include "cinn/fusion/kernel.h"

#include <algorithm>

#include "cinn/common/overloaded.h"
#include "cinn/common/text.h"

namespace cinn::fusion {
namespace {

std::string Describe(std::span<const Axis> axes) {
  return Join(axes, ", ", [](const Axis& axis) { return Cat("i", axis.id, " < ", axis.count); });
}

std::string Describe(const Access& access) {
  return Cat("b", access.buffer, "[", access.offset, "]");
}

std::string Describe(const Value& value) {
  const auto name = [](int operand) { return Cat("v", operand); };
  return std::visit(
      Overloaded{
          // NaNs with different bits print alike, and equal text must mean equal kernels.
          [](const Scalar& constant) {
            const bool is_nan = constant.ToDouble() != constant.ToDouble();
            return is_nan ? Cat("nan(0x", std::hex, constant.bits(), ")") : Cat(constant);
          },
          [](const Index& index) { return Cat("index(", index, ")"); },
          [](const Access& load) { return Describe(load); },
          [&](const Map& map) {
            return Cat(Name(map.op), "(", Join(map.operands, ", ", name), ")");
          },
          [](const Condition& condition) { return Cat(condition.index, " < 0"); },
          [&](const CheckedIndex& check) {
            return Cat(name(check.index), " within [", check.counts_from_end ? -check.extent : 0,
                       ", ", check.extent, ") or reported to b", check.fault.buffer);
          },
          [&](const Gather& gather) {
            return Cat("b", gather.start.buffer, "[", gather.stride, "*", name(gather.index), " + ",
                       gather.start.offset, "]");
          },
      },
      value.kind);
}

void Print(std::ostream& out, const Stage& stage) {
  out << (stage.is_on_demand ? "    stage on demand" : "    stage");
  if (!stage.inner.empty()) out << " for " << Describe(stage.inner);
  if (!stage.reduced.empty()) {
    const char* otherwise = stage.is_filter ? " filtering " : " reducing ";
    out << (stage.is_contraction ? " contracting " : otherwise) << Describe(stage.reduced);
  }
  if (!stage.term_conditions.empty())
    out << " where " << Join(stage.term_conditions, " < 0 and ") << " < 0";
  out << (stage.is_ordered ? " in order:\n" : ":\n");
  for (int id = 0; id < stage.values.size(); ++id) {
    const Value& value = stage.values[id];
    out << "      v" << id << ": " << value.dtype << " = " << Describe(value) << "\n";
  }
  for (const Result& result : stage.results) {
    out << "      " << Describe(result.destination) << " = ";
    if (result.combiner) out << "reduce by " << Name(*result.combiner) << " ";
    out << "v" << result.value;
    if (result.cutoff) out << " while " << *result.cutoff << " < 0";
    out << "\n";
  }
}

// Null if the value loads nothing.
const Access* LoadOf(const Value& value) {
  const auto* gather = std::get_if<Gather>(&value.kind);
  return gather != nullptr ? &gather->start : std::get_if<Access>(&value.kind);
}

template <typename Position, typename Kind>
std::span<Position> OperandsOf(Kind& kind) {
  if (auto* map = std::get_if<Map>(&kind)) return map->operands;
  if (auto* check = std::get_if<CheckedIndex>(&kind)) return {&check->index, 1};
  if (auto* gather = std::get_if<Gather>(&kind)) return {&gather->index, 1};
  return {};
}

}  // namespace

std::span<const int> Value::operands() const { return OperandsOf<const int>(kind); }

std::span<int> Value::operands() { return OperandsOf<int>(kind); }

std::vector<Axis> Stage::loops() const { return Joined(inner, reduced); }

std::vector<Access> Stage::loads() const {
  std::vector<Access> all;
  for (const Value& value : values) {
    if (const Access* load = LoadOf(value)) all.push_back(*load);
  }
  return all;
}

std::vector<TypedAccess> Stage::accesses() const {
  std::vector<TypedAccess> all;
  all.reserve(results.size());
  for (const Result& result : results) all.push_back({result.destination, result.dtype, true});
  for (const Value& value : values) {
    if (const Access* load = LoadOf(value)) {
      all.push_back({*load, value.dtype, false, std::holds_alternative<Gather>(value.kind)});
    }
  }
  return all;
}

const Result* Stage::ResultIn(BufferId buffer) const {
  const auto found = std::ranges::find_if(
      results, [&](const Result& result) { return result.destination.buffer == buffer; });
  return found == results.end() ? nullptr : &*found;
}

bool Stage::Varies(int value, int axis) const { return VaryingValues(axis)[value]; }

std::vector<bool> Stage::VaryingValues(int axis) const {
  const Overloaded moves{
      [&](const Index& index) { return index.DependsOn(axis); },
      [&](const Access& load) { return load.offset.DependsOn(axis); },
      [&](const Condition& condition) { return condition.index.DependsOn(axis); },
      [&](const Gather& gather) { return gather.start.offset.DependsOn(axis); },
      [](const auto&) { return false; },
  };
  std::vector<bool> varies;
  varies.reserve(values.size());
  for (const Value& value : values) {
    varies.push_back(
        std::visit(moves, value.kind) ||
        std::ranges::any_of(value.operands(), [&](int id) -> bool { return varies[id]; }));
  }
  return varies;
}

bool Stage::HasCountThatDependsOn(int axis) const {
  return std::ranges::any_of(loops(), [&](const Axis& loop) { return loop.count.DependsOn(axis); });
}

int Stage::num_conditions() const {
  return static_cast<int>(std::ranges::count_if(
      values, [](const Value& value) { return std::holds_alternative<Condition>(value.kind); }));
}

int Stage::cost() const {
  int sum = kAccessCost * static_cast<int>(results.size());
  for (const Value& value : values) {
    if (const auto* map = std::get_if<Map>(&value.kind)) sum += Cost(map->op);
    if (LoadOf(value) != nullptr || std::holds_alternative<CheckedIndex>(value.kind)) {
      sum += kAccessCost;
    }
  }
  return sum;
}

int Stage::Intern(Value value) {
  // An equal value would come after the operands.
  int first = 0;
  for (const int operand : value.operands()) first = std::max(first, operand + 1);
  const auto found = std::find(values.begin() + first, values.end(), value);
  const auto position = static_cast<int>(found - values.begin());
  if (position == values.size()) values.push_back(std::move(value));
  return position;
}

std::vector<int> Stage::InternAll(std::vector<Value> others) {
  std::vector<int> positions;
  positions.reserve(others.size());
  for (Value& value : others) {
    for (int& operand : value.operands()) operand = positions[operand];
    const auto* load = std::get_if<Access>(&value.kind);
    const Result* stored = load != nullptr ? ResultIn(load->buffer) : nullptr;
    positions.push_back(stored != nullptr ? stored->value : Intern(std::move(value)));
  }
  return positions;
}

void Stage::ForEachAccess(const std::function<void(Access&)>& visit) {
  for (Result& result : results) visit(result.destination);
  for (Value& value : values) {
    if (auto* load = std::get_if<Access>(&value.kind)) visit(*load);
    if (auto* gather = std::get_if<Gather>(&value.kind)) visit(gather->start);
    if (auto* check = std::get_if<CheckedIndex>(&value.kind)) visit(check->fault);
  }
}

void Stage::ForEachIndex(const std::function<void(Index&)>& visit) {
  ForEachAccess([&](Access& access) { visit(access.offset); });
  for (Value& value : values) {
    if (auto* index = std::get_if<Index>(&value.kind)) visit(*index);
    if (auto* condition = std::get_if<Condition>(&value.kind)) visit(condition->index);
  }
  for (Index& condition : term_conditions) visit(condition);
  for (Result& result : results) {
    if (result.cutoff) visit(*result.cutoff);
  }
  for (Axis& axis : inner) visit(axis.count);
  for (Axis& axis : reduced) visit(axis.count);
}

int Kernel::cost() const {
  int sum = 0;
  for (const Stage& stage : stages) sum += stage.cost();
  return sum;
}

double Kernel::work() const {
  double sum = 0;
  for (const Stage& stage : stages)
    sum += static_cast<double>(NumPoints(stage.loops())) * stage.cost();
  return sum * static_cast<double>(NumPoints(outer));
}

bool Kernel::has_contraction() const { return std::ranges::any_of(stages, &Stage::is_contraction); }

bool Kernel::Loads(BufferId buffer) const {
  for (const Stage& stage : stages) {
    for (const Value& value : stage.values) {
      const Access* load = LoadOf(value);
      if (load != nullptr && load->buffer == buffer) return true;
    }
  }
  return false;
}

const Result* Kernel::ResultIn(BufferId buffer) const {
  for (const Stage& stage : stages) {
    if (const Result* result = stage.ResultIn(buffer)) return result;
  }
  return nullptr;
}

DType WideAccumulatorType(ScalarOp combiner, DType dtype) {
  const bool rounds = combiner == ScalarOp::kAdd || combiner == ScalarOp::kMul;
  return rounds && dtype == kFloat32 ? kFloat64 : dtype;
}

int64_t NumPoints(std::span<const Axis> axes) {
  int64_t points = 1;
  for (const Axis& axis : axes) points *= axis.extent;
  return points;
}

int64_t PointsTouched(const Index& offset, std::span<const Axis> axes) {
  int64_t points = 1;
  for (const Axis& axis : axes) points *= offset.DependsOn(axis.id) ? axis.extent : 1;
  return points;
}

int64_t PointsTouched(const TypedAccess& access, std::span<const Axis> axes) {
  return access.is_gathered ? NumPoints(axes) : PointsTouched(access.offset, axes);
}

Index PointNumber(std::span<const Axis> axes) {
  Index number;
  for (const Axis& axis : axes) number = number * axis.extent + axis.variable();
  return number;
}

std::vector<Axis> Joined(std::vector<Axis> axes, const std::vector<Axis>& more) {
  axes.insert(axes.end(), more.begin(), more.end());
  return axes;
}

std::vector<Axis> Without(std::vector<Axis> axes, int id) {
  std::erase_if(axes, [&](const Axis& axis) { return axis.id == id; });
  return axes;
}

const Axis* FindAxis(std::span<const Axis> axes, int id) {
  const auto found = std::ranges::find(axes, id, &Axis::id);
  return found == axes.end() ? nullptr : &*found;
}

std::ostream& operator<<(std::ostream& out, const Kernel& kernel) {
  out << (kernel.outer.empty() ? "  once" : "  for ") << Describe(kernel.outer) << ":\n";
  for (const Stage& stage : kernel.stages) Print(out, stage);
  return out;
}

}  // namespace cinn::fusion
