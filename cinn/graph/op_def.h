// What the compiler knows about one op. The definitions themselves are in cinn/ops.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "cinn/common/tensor_type.h"
#include "cinn/graph/op_call.h"
#include "cinn/prim/builder.h"

namespace cinn {

using Types = std::vector<TensorType>;
using Values = std::vector<prim::Value>;

// Some of the dtypes, with the words that an error uses for them.
struct DTypeSet {
  std::string_view description;
  bool (*contains)(DType);
};

inline constexpr DTypeSet kAnyDType{"of any dtype", [](DType) { return true; }};
inline constexpr DTypeSet kNumbers{"integer or floating point", [](DType d) { return d != kBool; }};
inline constexpr DTypeSet kFloats{"floating point", IsFloat};
inline constexpr DTypeSet kIntegers{"integer", IsInteger};
inline constexpr DTypeSet kIntegersOrBool{"integer or bool", [](DType d) { return !IsFloat(d); }};
inline constexpr DTypeSet kBoolOnly{"bool", [](DType d) { return d == kBool; }};

// How a decomposition meets float16 and bfloat16, on which primitives do no arithmetic.
enum class Halves : uint8_t {
  kWiden,  // Operands arrive as float32, and each result is rounded once to its inferred dtype.
  kKeep,   // Operands arrive as they are. For ops that only move or convert values.
};

struct OpDef {
  static constexpr int kMaxOperandNames = 6;

  std::string_view name;
  // As the user knows them. Unused entries are empty.
  std::array<std::string_view, kMaxOperandNames> operands = {};
  // The last name stands for a list of one or more.
  bool is_variadic = false;
  // What the first operand may be. `infer` checks the others.
  DTypeSet dtypes = kAnyDType;
  Halves halves = Halves::kWiden;

  // Checks every argument that `decompose` relies on, and gives the type of each result.
  Types (*infer)(const OpCall& op);
  // The op's meaning. Runs only on a call that `infer` has accepted.
  Values (*decompose)(prim::Builder& b, const OpCall& op, const Values& in);
};

// Applies the checks that all ops share, then the op's own type rule. Throws InvalidArgument.
Types InferTypes(const OpCall& op);

}  // namespace cinn
