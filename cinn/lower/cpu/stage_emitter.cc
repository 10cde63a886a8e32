#include "cinn/lower/cpu/stage_emitter.h"

#include <algorithm>
#include <cmath>

#include "cinn/common/overloaded.h"
#include "cinn/lower/cpu/memory.h"
#include "cinn/lower/math.h"

namespace cinn::lower {
namespace {

// Cheaper forms that give the same bits, of an op whose second operand is `constant`.
std::optional<ir::Value> ReduceStrength(ScalarOp op, ir::Value x, const Scalar& constant) {
  if (!IsFloat(constant.dtype())) return std::nullopt;
  const double number = constant.ToDouble();
  if (op == ScalarOp::kPow && number == 2) return x * x;
  int exponent = 0;
  const bool is_power_of_two = std::abs(std::frexp(number, &exponent)) == 0.5;
  if (op == ScalarOp::kDiv && is_power_of_two && std::abs(exponent) < 100) return x * (1 / number);
  return std::nullopt;
}

}  // namespace

StageEmitter::StageEmitter(ir::Builder& builder, const schedule::Schedule& kernel, size_t position,
                           const schedule::CpuInfo& cpu)
    : builder_(builder),
      stage_(kernel.kernel.stages[position]),
      schedule_(kernel.stages[position]),
      is_streamed_(kernel.is_streamed),
      cpu_(cpu) {}

const fusion::Axis& StageEmitter::vector_axis() const {
  const fusion::Axis* inner = fusion::FindAxis(stage_.inner, schedule_.vector_axis);
  return inner != nullptr ? *inner : *fusion::FindAxis(stage_.reduced, schedule_.vector_axis);
}

std::vector<StageEmitter::Values> StageEmitter::Emit(const std::vector<Point>& group) const {
  EmitPrefetches(group);
  std::vector<Values> values(group.size());
  builder_.Interleave(group.size(), [&](size_t member) {
    for (const fusion::Value& value : stage_.values) {
      values[member].push_back(EmitValue(value, group[member], values[member]));
    }
  });
  for (const fusion::Result& result : stage_.results) {
    if (result.combiner) continue;
    for (size_t member = 0; member < group.size(); ++member) {
      StoreResult(result, group[member], values[member][result.value]);
    }
  }
  return values;
}

void StageEmitter::StoreResult(const fusion::Result& result, const Point& point,
                               ir::Value value) const {
  Store(builder_, result.destination, point, value.Cast(result.dtype),
        is_streamed_[result.destination.buffer]);
}

ir::Value StageEmitter::EmitValue(const fusion::Value& value, const Point& point,
                                  const Values& earlier) const {
  return std::visit(
      Overloaded{
          [&](const Scalar& constant) { return builder_.Constant({value.dtype}, constant); },
          [&](const Index& index) {
            const Index located = point.Locate(index);
            return builder_.IndexValue(located, located.DependsOn(ir::kLane) ? point.lanes : 1);
          },
          [&](const fusion::Access& load) { return Load(builder_, load, point, cpu_); },
          [&](const fusion::Map& map) { return EmitMap(map, value.dtype, earlier); },
      },
      value.kind);
}

ir::Value StageEmitter::EmitMap(const fusion::Map& map, DType dtype, const Values& earlier) const {
  Values operands;
  for (const int operand : map.operands) operands.push_back(earlier[operand]);
  std::optional<ir::Value> result;
  if (operands.size() == 1) {
    result = EmitInlineMath(map.op, operands.front(), {cpu_.has_scale_by_power_of_two});
  } else if (const auto* constant = std::get_if<Scalar>(&stage_.values[map.operands[1]].kind)) {
    result = ReduceStrength(map.op, operands.front(), *constant);
  }
  return result ? *result : builder_.Map(map.op, dtype, operands);
}

void StageEmitter::EmitPrefetches(const std::vector<Point>& group) const {
  for (const fusion::Access& line : schedule_.prefetches) {
    const int vector_bytes = schedule_.lanes * SizeOf(builder_.buffer(line.buffer).dtype);
    const size_t vectors_per_line = std::max(1, schedule::kCacheLineBytes / vector_bytes);
    for (size_t member = 0; member < group.size(); member += vectors_per_line) {
      builder_.Prefetch(line.buffer, group[member].Locate(line.offset).Substitute(ir::kLane, 0));
    }
  }
}

}  // namespace cinn::lower
