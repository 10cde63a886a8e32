// Ops with no operands.
#include <algorithm>
#include <cmath>
#include <optional>

#include "cinn/ops/families.h"

namespace cinn::ops {
namespace {

Types InferConstant(const OpCall& op) { return {op.TensorAttr("value").type()}; }

Values DecomposeConstant(prim::Builder& b, const OpCall& op, const Values& /*in*/) {
  return {b.Literal(op.TensorAttr("value"))};
}

Types InferFill(const OpCall& op) {
  op.Number("value");
  return {{op.DTypeAttr("dtype"), op.ShapeAttr("shape")}};
}

Values DecomposeFill(prim::Builder& b, const OpCall& op, const Values& /*in*/) {
  return {b.Fill(InferFill(op).front(), op.Number("value"))};
}

// Holds every int64 and uint64, and their differences.
using Whole = __int128;

std::optional<Whole> AsWhole(Scalar number) {
  if (IsUnsigned(number.dtype())) return number.bits();
  if (!IsFloat(number.dtype())) return number.ToInt64();
  const double value = number.ToDouble();
  if (value != std::trunc(value) || std::abs(value) >= 0x1p64) return std::nullopt;
  return static_cast<Whole>(value);
}

// start + i * step for i below count, computed in `dtype`.
struct Progression {
  DType dtype;
  Scalar start;
  Scalar step;
  double count;  // Exact whenever it is a valid extent.
};

Progression WholeProgression(Whole start, Whole stop, Whole step) {
  const Whole distance = step > 0 ? stop - start : start - stop;
  const Whole stride = step > 0 ? step : -step;
  const auto count = static_cast<double>(distance > 0 ? (distance + stride - 1) / stride : 0);
  const auto [low, high] = std::minmax(start, stop);
  // The products may wrap. The items lie between the ends, so they still come out right.
  const auto wrapped = [](Whole value) { return Scalar(static_cast<uint64_t>(value)); };
  if (low >= INT64_MIN && high <= INT64_MAX) return {kInt64, wrapped(start), wrapped(step), count};
  if (low >= -1) return {kUInt64, wrapped(start), wrapped(step), count};
  return {kFloat64, static_cast<double>(start), static_cast<double>(step), count};
}

Scalar FiniteNumber(const OpCall& op, std::string_view key) {
  const Scalar number = op.Number(key);
  if (!std::isfinite(number.ToDouble())) throw op.Error(key, "must be finite, got ", number);
  return number;
}

Progression ReadProgression(const OpCall& op) {
  const Scalar start = FiniteNumber(op, "start");
  const Scalar stop = FiniteNumber(op, "stop");
  const Scalar step = FiniteNumber(op, "step");
  if (step.ToDouble() == 0) throw op.Error("step", "must not be 0");
  if (AsWhole(start) && AsWhole(stop) && AsWhole(step)) {
    return WholeProgression(*AsWhole(start), *AsWhole(stop), *AsWhole(step));
  }
  const double count = std::ceil((stop.ToDouble() - start.ToDouble()) / step.ToDouble());
  return {kFloat64, start, step, std::max(count, 0.0)};
}

Types InferArange(const OpCall& op) {
  const double count = ReadProgression(op).count;
  if (count > kMaxElements) throw op.Error("step", "gives ", count, " items, more than 2^48");
  return {{op.DTypeAttr("dtype"), {static_cast<int64_t>(count)}}};
}

Values DecomposeArange(prim::Builder& b, const OpCall& op, const Values& /*in*/) {
  const Progression items = ReadProgression(op);
  const prim::Value i = b.Cast(b.Iota(static_cast<int64_t>(items.count)), items.dtype);
  return {b.Cast(items.start + i * items.step, op.DTypeAttr("dtype"))};
}

constexpr OpDef kOps[] = {
    {.name = "constant", .infer = InferConstant, .decompose = DecomposeConstant},
    {.name = "fill_constant", .infer = InferFill, .decompose = DecomposeFill},
    {.name = "arange", .infer = InferArange, .decompose = DecomposeArange},
};

}  // namespace

std::span<const OpDef> ConstantOps() { return kOps; }

}  // namespace cinn::ops
