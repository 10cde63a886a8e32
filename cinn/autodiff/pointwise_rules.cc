// Gradients of the ops that work on each element by itself. A gradient is cut off by selecting, not
// by multiplying with 0, which would turn an infinity into NaN.
#include <numbers>

#include "cinn/autodiff/rules.h"
#include "cinn/ops/broadcasting.h"

namespace cinn::autodiff {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::ln10;
using std::numbers::ln2;
using std::numbers::sqrt2;

Grads PiecewiseConstant(const Step& /*s*/) { return {}; }

// y = f(x).
struct At {
  Expr x;
  Expr y;
};

Rule Slope(Expr (*derivative)(const At&)) {
  return [=](const Step& s) -> Grads { return {s.dy() * derivative({s.x(), s.y()})}; };
}

// For a derivative that is 1 / something. Dividing rounds once, and overflows later.
Rule InverseSlope(Expr (*divisor)(const At&)) {
  return [=](const Step& s) -> Grads { return {s.dy() / divisor({s.x(), s.y()})}; };
}

// Does not cancel near 1.
Expr OneMinusSquare(const Expr& x) { return (1 - x) * (1 + x); }

Expr GeluSlope(const At& at) {
  const Expr distribution = 0.5 * (1 + Call("erf", {at.x * (sqrt2 / 2)}));
  const Expr density = Exp(-0.5 * at.x * at.x) * (inv_sqrtpi / sqrt2);
  return distribution + at.x * density;
}

Expr SiluSlope(const At& at) {
  const Expr sigmoid = Call("sigmoid", {at.x});
  return sigmoid * (1 + at.x * (1 - sigmoid));
}

Grads Softplus(const Step& s) {
  const Expr z = s.x() * s.Number("beta");
  return {Where(z > s.Number("threshold"), s.dy(), s.dy() * Call("sigmoid", {z}))};
}

Grads Relu6(const Step& s) {
  return {Where((s.x() > 0) & (s.x() < s.Number("threshold")), s.dy(), 0)};
}

Grads Clip(const Step& s) {
  Expr dx = s.dy();
  if (s.op.Has("min")) dx = Where(s.x() > s.Number("min"), dx, 0);
  if (s.op.Has("max")) dx = Where(s.x() < s.Number("max"), dx, 0);
  return {dx};
}

// z = f(x, y), with x and y padded to the rank of z.
struct Pair {
  Expr x;
  Expr y;
  Expr z;
  Expr dz;
};

// `partials` gives both gradients in the shape of z.
Rule Broadcasting(Grads (*partials)(const Pair&)) {
  return [=](const Step& s) -> Grads {
    const ops::Alignment shapes = ops::Align(s.op, 0, 1, s.op.Int("axis"));
    const Grads grads =
        partials({Reshape(s.x(0), shapes.x), Reshape(s.x(1), shapes.y), s.y(), s.dy()});
    return {SumTo(*grads[0], shapes.x), SumTo(*grads[1], shapes.y)};
  };
}

Grads Modulo(const Pair& p) { return {p.dz, -p.dz * Binary("floor_divide", p.x, p.y)}; }

// Equal operands get half each.
Grads Extremum(const Pair& p, const Expr& x_loses, const Expr& y_loses) {
  const Expr share = Where(Equal(p.x, p.y), 0.5 * p.dz, p.dz);
  return {Where(x_loses, 0, share), Where(y_loses, 0, share)};
}

// 0^y is constant. The base is replaced before it gives 0 * inf, so that higher derivatives have no
// NaN either.
Expr LogOfBase(const Pair& p) { return Call("log", {Where(Equal(p.x, 0) & (p.y >= 0), 1, p.x)}); }

Grads Power(const Pair& p) {
  return {p.dz * Binary("pow_slope", p.x, p.y), p.dz * (p.z * LogOfBase(p))};
}

// z = y * x^(y - 1). Where y is 0, the exponent is replaced if it would give 0 * inf.
Grads PowSlope(const Pair& p) {
  const Expr overflows = Call("logical_not", {Call("is_finite", {1 / (p.x * p.x)})});
  const Expr lowered = Where(Equal(p.y, 0) & overflows, 0, p.y - 1);
  return {p.dz * (p.y * Binary("pow_slope", p.x, lowered)),
          p.dz * (Binary("pow", p.x, p.y - 1) + p.z * LogOfBase(p))};
}

Grads Atan2(const Pair& p) {
  const Expr square = p.x * p.x + p.y * p.y;
  const Expr scaled = p.dz / Where(Equal(square, 0), 1, square);
  return {scaled * p.y, -scaled * p.x};
}

Grads AddGrad(const Step& s) {
  const ops::Alignment shapes = ops::Align(s.op, 1, 2, s.op.Int("axis"));
  return {Reshape(s.dy(0), shapes.x) + Reshape(s.dy(1), shapes.y)};
}

Grads Select(const Step& s) {
  return {std::nullopt, Where(s.x(), s.dy(), 0), Where(s.x(), 0, s.dy())};
}

bool Upscales(const Step& s) { return s.op.Text("dropout_implementation") == "upscale_in_train"; }

Grads DropoutInfer(const Step& s) {
  return {Upscales(s) ? s.dy() : s.dy() * (1 - s.Number("dropout_prob"))};
}

Grads Dropout(const Step& s) {
  if (s.op.Flag("is_test")) return DropoutInfer(s);
  const double keep_rate = 1 - s.Number("dropout_prob");
  if (keep_rate == 0) return {};
  return {Where(Cast(s.y(1), kBool), Upscales(s) ? s.dy() * (1 / keep_rate) : s.dy(), 0)};
}

Grads ApplyMask(const Step& s) { return {Call("dropout_apply_mask", {s.dy(), s.x(1)}, s.attrs)}; }

// Bits have no derivative, unless they keep their meaning.
Grads Bitcast(const Step& s) {
  return s.op.DTypeAttr("dtype") == s.op.Type(0).dtype ? PassThrough(s) : Grads{};
}

}  // namespace

Rules PointwiseRules() {
  return {
      {"sqrt", InverseSlope([](const At& at) { return 2 * at.y; })},
      {"rsqrt", Slope([](const At& at) { return -0.5 * at.y * at.y * at.y; })},
      {"cbrt", InverseSlope([](const At& at) { return 3 * at.y * at.y; })},
      {"reciprocal", Slope([](const At& at) { return -at.y * at.y; })},
      {"exp", Slope([](const At& at) { return at.y; })},
      {"expm1", Slope([](const At& at) { return Exp(at.x); })},
      {"erf", Slope([](const At& at) { return 2 * inv_sqrtpi * Exp(-at.x * at.x); })},
      {"log", InverseSlope([](const At& at) { return at.x; })},
      {"log2", InverseSlope([](const At& at) { return at.x * ln2; })},
      {"log10", InverseSlope([](const At& at) { return at.x * ln10; })},
      {"log1p", InverseSlope([](const At& at) { return 1 + at.x; })},
      {"sin", Slope([](const At& at) { return Call("cos", {at.x}); })},
      {"cos", Slope([](const At& at) { return -Call("sin", {at.x}); })},
      {"tan", Slope([](const At& at) { return 1 + at.y * at.y; })},
      {"sinh", Slope([](const At& at) { return Call("cosh", {at.x}); })},
      {"cosh", Slope([](const At& at) { return Call("sinh", {at.x}); })},
      {"tanh", Slope([](const At& at) { return OneMinusSquare(at.y); })},
      {"asin", Slope([](const At& at) { return Rsqrt(OneMinusSquare(at.x)); })},
      {"acos", Slope([](const At& at) { return -Rsqrt(OneMinusSquare(at.x)); })},
      {"atan", InverseSlope([](const At& at) { return 1 + at.x * at.x; })},
      {"asinh", Slope([](const At& at) { return Rsqrt(1 + at.x * at.x); })},
      {"acosh", Slope([](const At& at) { return Rsqrt((at.x - 1) * (at.x + 1)); })},
      {"atanh", InverseSlope([](const At& at) { return OneMinusSquare(at.x); })},
      {"abs", Slope([](const At& at) { return Call("sign", {at.x}); })},
      {"negative", [](const Step& s) -> Grads { return {-s.dy()}; }},

      {"sigmoid", Slope([](const At& at) { return at.y * (1 - at.y); })},
      {"gelu", Slope(GeluSlope)},
      {"silu", Slope(SiluSlope)},
      {"softplus", Softplus},
      {"relu", [](const Step& s) -> Grads { return {Call("relu_grad", {s.dy(), s.y()})}; }},
      {"relu_grad", [](const Step& s) -> Grads { return {Call("relu_grad", {s.dy(), s.x(1)})}; }},
      {"relu6", Relu6},
      {"clip", Clip},

      {"elementwise_add", Broadcasting([](const Pair& p) -> Grads { return {p.dz, p.dz}; })},
      {"subtract", Broadcasting([](const Pair& p) -> Grads { return {p.dz, -p.dz}; })},
      {"elementwise_mul",
       Broadcasting([](const Pair& p) -> Grads { return {p.dz * p.y, p.dz * p.x}; })},
      {"divide",
       Broadcasting([](const Pair& p) -> Grads { return {p.dz / p.y, -p.dz * (p.z / p.y)}; })},
      {"mod", Broadcasting(Modulo)},
      {"remainder", Broadcasting(Modulo)},
      {"max", Broadcasting([](const Pair& p) { return Extremum(p, p.x < p.y, p.y < p.x); })},
      {"min", Broadcasting([](const Pair& p) { return Extremum(p, p.x > p.y, p.y > p.x); })},
      {"pow", Broadcasting(Power)},
      {"pow_slope", Broadcasting(PowSlope)},
      {"atan2", Broadcasting(Atan2)},
      {"elementwise_add_grad", AddGrad},

      {"identity", PassThrough},
      {"cast", PassThrough},
      {"bitcast_convert", Bitcast},
      {"scale", [](const Step& s) -> Grads { return {s.dy() * s.Number("scale")}; }},
      {"sum", [](const Step& s) { return Grads(s.operands.size(), s.dy()); }},
      {"select", Select},
      {"dropout_infer", DropoutInfer},
      {"dropout", Dropout},
      {"dropout_apply_mask", ApplyMask},

      {"floor", PiecewiseConstant},
      {"ceil", PiecewiseConstant},
      {"trunc", PiecewiseConstant},
      {"round", PiecewiseConstant},
      {"sign", PiecewiseConstant},
      {"floor_divide", PiecewiseConstant},
  };
}

}  // namespace cinn::autodiff
