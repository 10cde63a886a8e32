// Ops on int8 and uint8 values that stand for real ones: a stored value is the real one times its
// scale.
//
// They compute in float64, step for step as their formulas read. Ordinary scales such as 10 put
// many results within a rounding error of a tie, where any other arithmetic would be off by one.
#include <bit>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "cinn/ops/broadcasting.h"
#include "cinn/ops/families.h"

namespace cinn::ops {
namespace {

using prim::Value;

constexpr DTypeSet kBytes{"int8 or uint8", [](DType d) { return d == kInt8 || d == kUInt8; }};

double ScaleOf(const OpCall& op, std::string_view key) {
  const double scale = op.Number(key).ToDouble();
  if (std::isfinite(scale) && scale > 0) return scale;
  throw op.Error(key, "must be finite and positive, got ", op.Number(key));
}

// 1 / scale in two parts. The first is so short that its product with a byte is exact.
struct Reciprocal {
  explicit Reciprocal(double scale)
      : high(std::bit_cast<double>(std::bit_cast<uint64_t>(1 / scale) & ~uint64_t{UINT8_MAX})),
        low(std::fma(-high, scale, 1) / scale) {}

  // Fails for scales near the ends of float64's range, and for very few others.
  bool DividesEveryByteBy(double scale) const {
    for (int byte = 1; byte <= UINT8_MAX; ++byte) {
      if (std::fma(byte, high, byte * low) != byte / scale) return false;
    }
    return std::isfinite(UINT8_MAX * high);
  }

  double high;
  double low;
};

// stored / scale in float64. A division would take several times as long as all the rest.
Value Real(prim::Builder& b, Value stored, double scale) {
  const Value x = b.Cast(stored, kFloat64);
  const Reciprocal reciprocal(scale);
  if (!reciprocal.DividesEveryByteBy(scale)) return x / scale;
  return reciprocal.low == 0 ? x * reciprocal.high : MulAdd(x, reciprocal.high, x * reciprocal.low);
}

Value Stored(prim::Builder& b, Value real, double scale, DType dtype) {
  // Adding this rounds to a whole number, with ties to even, and leaves it in the lowest bits.
  constexpr double kRounder = 0x1.8p52;
  const double least = dtype == kInt8 ? INT8_MIN : 0;
  const double greatest = least + UINT8_MAX;
  const Value scaled = real * scale;
  const Value number = Select(Equal(scaled, scaled), scaled, 0);
  const Value raised = Select(number > least, number, least);
  const Value saturated = Select(raised < greatest, raised, greatest);
  return b.Cast(b.Bitcast(saturated + kRounder, kInt64), dtype);
}

DType DTypeIn(const OpCall& op, const DTypeSet& allowed) {
  const DType dtype = op.DTypeAttr("dtype");
  if (allowed.contains(dtype)) return dtype;
  throw op.Error("dtype", "must be ", allowed.description, ", got ", dtype);
}

template <const DTypeSet& Results>
Types InferConversion(const OpCall& op) {
  ScaleOf(op, "scale");
  return {{DTypeIn(op, Results), op.Type(0).shape}};
}

Values DecomposeQuantize(prim::Builder& b, const OpCall& op, const Values& in) {
  return {Stored(b, b.Cast(in[0], kFloat64), ScaleOf(op, "scale"), op.DTypeAttr("dtype"))};
}

Values DecomposeDequantize(prim::Builder& b, const OpCall& op, const Values& in) {
  return {b.Cast(Real(b, in[0], ScaleOf(op, "scale")), op.DTypeAttr("dtype"))};
}

Types InferArithmetic(const OpCall& op) {
  op.CheckSameDType(1, 0);
  for (const std::string_view key : {"scale_x", "scale_y", "scale_out"}) ScaleOf(op, key);
  return {{op.Type(0).dtype, Align(op, 0, 1, op.Int("axis")).result}};
}

template <ScalarOp Meaning>
Values DecomposeArithmetic(prim::Builder& b, const OpCall& op, const Values& in) {
  const Alignment alignment = Align(op, 0, 1, op.Int("axis"));
  const Value x = Real(b, b.Reshape(in[0], alignment.x), ScaleOf(op, "scale_x"));
  const Value y = Real(b, b.Reshape(in[1], alignment.y), ScaleOf(op, "scale_y"));
  return {Stored(b, Value::Apply(Meaning, {x, y}), ScaleOf(op, "scale_out"), op.Type(0).dtype)};
}

template <ScalarOp Meaning>
constexpr OpDef Arithmetic(std::string_view name) {
  return {.name = name,
          .operands = {"x", "y"},
          .dtypes = kBytes,
          .infer = InferArithmetic,
          .decompose = DecomposeArithmetic<Meaning>};
}

constexpr OpDef kOps[] = {
    Arithmetic<ScalarOp::kAdd>("quantized_add"),
    Arithmetic<ScalarOp::kSub>("quantized_subtract"),
    Arithmetic<ScalarOp::kMul>("quantized_multiply"),
    {.name = "quantize",
     .operands = {"x"},
     .dtypes = kFloats,
     .infer = InferConversion<kBytes>,
     .decompose = DecomposeQuantize},
    {.name = "dequantize",
     .operands = {"x"},
     .dtypes = kBytes,
     .infer = InferConversion<kFloats>,
     .decompose = DecomposeDequantize},
};

}  // namespace

std::span<const OpDef> QuantizedOps() { return kOps; }

}  // namespace cinn::ops
