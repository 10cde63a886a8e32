#include "cinn/lower/values.h"

#include <cmath>
#include <numeric>

#include "cinn/common/check.h"
#include "cinn/common/overloaded.h"
#include "cinn/lower/indirect.h"
#include "cinn/lower/regions.h"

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

// A divisor that was made safe and then stored comes back with zeros in its idle lanes.
ir::Value WithoutIdleZeros(ir::Builder& builder, ir::Value divisor, int active) {
  const int lanes = divisor.type().lanes;
  if (lanes == 1 || active == lanes) return divisor;
  std::vector<int> picks(lanes, 0);
  std::iota(picks.begin(), picks.begin() + active, 0);
  return builder.Shuffle(divisor, divisor, std::move(picks));
}

}  // namespace

ir::Buffer::Role RoleOf(const fusion::KernelBuffer& buffer) {
  switch (buffer.role) {
    case fusion::KernelBuffer::Role::kInput: return ir::Buffer::Role::kInput;
    case fusion::KernelBuffer::Role::kOutput: return ir::Buffer::Role::kOutput;
    case fusion::KernelBuffer::Role::kTile: break;
  }
  return ir::Buffer::Role::kScratch;
}

std::vector<ir::Value> EmitValues(ir::Builder& builder, const fusion::Stage& stage,
                                  const Point& point, const Loader& load, MathFeatures features) {
  std::vector<ir::Value> values;
  const auto emit_map = [&](const fusion::Map& map, DType dtype) {
    std::vector<ir::Value> operands;
    operands.reserve(map.operands.size());
    for (const int operand : map.operands) operands.push_back(values[operand]);
    if (IsInteger(dtype) && (map.op == ScalarOp::kDiv || map.op == ScalarOp::kRem)) {
      operands.back() = WithoutIdleZeros(builder, operands.back(), point.active);
    }
    const auto* constant = std::get_if<Scalar>(&stage.values[map.operands.back()].kind);
    std::optional<ir::Value> result;
    if (operands.size() == 1) {
      result = EmitInlineMath(map.op, operands.front(), features);
    } else if (map.op == ScalarOp::kScaledExp) {
      const auto* gain = std::get_if<Scalar>(&stage.values[map.operands[1]].kind);
      Check(gain != nullptr && constant != nullptr, "an exponential's factors are not constants");
      result = EmitScaledExp(operands.front(), gain->ToDouble(), constant->ToDouble());
    } else if (operands.size() == 2 && constant != nullptr) {
      result = ReduceStrength(map.op, operands.front(), *constant);
    }
    return result ? *result : builder.Map(map.op, dtype, operands);
  };
  const auto emit_index = [&](const Index& index) {
    const Index located = point.Locate(index);
    return builder.IndexValue(located, located.DependsOn(ir::kLane) ? point.lanes : 1);
  };
  const std::vector<bool> is_needed = NeededValues(stage, point);
  for (int position = 0; position < stage.values.size(); ++position) {
    const fusion::Value& value = stage.values[position];
    if (!is_needed[position]) {
      values.push_back(builder.Constant({value.dtype}, 0));
      continue;
    }
    const Overloaded emit{
        [&](const Scalar& constant) { return builder.Constant({value.dtype}, constant); },
        emit_index,
        [&](const fusion::Access& access) { return load(access); },
        [&](const fusion::Map& map) { return emit_map(map, value.dtype); },
        [&](const fusion::Condition& condition) { return emit_index(condition.index) < 0; },
        [&](const fusion::CheckedIndex& check) {
          return EmitCheck(builder, check, values[check.index], point);
        },
        [&](const fusion::Gather& gather) {
          return EmitGather(builder, gather, values[gather.index], point);
        },
    };
    const std::optional<int> chosen = ChosenOperand(stage, position, point);
    values.push_back(chosen ? values[*chosen] : std::visit(emit, value.kind));
  }
  return values;
}

ir::Value CombinePairwise(ScalarOp combiner, std::vector<ir::Value> terms) {
  for (size_t next = 0; next + 1 < terms.size(); next += 2) {
    terms.push_back(ir::Value::Apply(combiner, {terms[next], terms[next + 1]}));
  }
  return terms.back();
}

ir::Value CombineInOrder(ScalarOp combiner, ir::Value total, const std::vector<ir::Value>& terms) {
  for (const ir::Value& term : terms) total = ir::Value::Apply(combiner, {total, term});
  return total;
}

ir::Value CombineLanes(ir::Builder& builder, ScalarOp combiner, ir::Value vector) {
  const auto slice = [&](int first, int count) {
    std::vector<int> lanes(count);
    std::iota(lanes.begin(), lanes.end(), first);
    return builder.Shuffle(vector, vector, std::move(lanes));
  };
  for (int half = vector.type().lanes / 2; half > 0; half /= 2) {
    vector = ir::Value::Apply(combiner, {slice(0, half), slice(half, half)});
  }
  return vector;
}

}  // namespace cinn::lower
