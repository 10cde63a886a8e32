// Table entries for ops that are one function of one or two elements.
#pragma once

#include "cinn/graph/op_def.h"
#include "cinn/ops/broadcasting.h"

namespace cinn::ops {

using prim::Value;

// The result's dtype.
enum class Gives : uint8_t { kSameDType, kTruth };

// `Meaning` is a ScalarOp, or a function from one Value to another.
template <auto Meaning, Gives Result = Gives::kSameDType>
constexpr OpDef Unary(std::string_view name, DTypeSet dtypes) {
  const auto infer = [](const OpCall& op) -> Types {
    return {{Result == Gives::kTruth ? kBool : op.Type(0).dtype, op.Type(0).shape}};
  };
  const auto decompose = [](prim::Builder&, const OpCall&, const Values& in) -> Values {
    if constexpr (std::same_as<decltype(Meaning), ScalarOp>) {
      return {Value::Apply(Meaning, {in[0]})};
    } else {
      return {Meaning(in[0])};
    }
  };
  return {
      .name = name, .operands = {"x"}, .dtypes = dtypes, .infer = infer, .decompose = decompose};
}

// `Meaning` is a ScalarOp, or a function of two Values. They are broadcast by the attribute "axis".
template <auto Meaning, Gives Result = Gives::kSameDType>
constexpr OpDef Binary(std::string_view name, DTypeSet dtypes) {
  const auto infer = [](const OpCall& op) -> Types {
    op.CheckSameDType(1, 0);
    const DType dtype = Result == Gives::kTruth ? kBool : op.Type(0).dtype;
    return {{dtype, Align(op, 0, 1, op.Int("axis")).result}};
  };
  const auto decompose = [](prim::Builder& b, const OpCall& op, const Values& in) -> Values {
    const Alignment alignment = Align(op, 0, 1, op.Int("axis"));
    const Value x = b.Reshape(in[0], alignment.x);
    const Value y = b.Reshape(in[1], alignment.y);
    if constexpr (std::same_as<decltype(Meaning), ScalarOp>) {
      return {Value::Apply(Meaning, {x, y})};
    } else {
      return {Meaning(b.Broadcast(x, alignment.result), b.Broadcast(y, alignment.result))};
    }
  };
  return {.name = name,
          .operands = {"x", "y"},
          .dtypes = dtypes,
          .infer = infer,
          .decompose = decompose};
}

}  // namespace cinn::ops
