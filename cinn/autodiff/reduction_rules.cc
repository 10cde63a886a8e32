// Gradients of reductions, and of the ops that normalise by one.
#include <bit>

#include "cinn/autodiff/rules.h"
#include "cinn/ops/reduced_axes.h"

namespace cinn::autodiff {
namespace {

// y and dy keep the reduced axes, with extent 1.
struct Reduced {
  Expr x;
  Expr y;
  Expr dy;
  Axes axes;
};

Rule Reduction(Expr (*gradient)(const Reduced&)) {
  return [=](const Step& s) -> Grads {
    const Axes axes = ops::ReducedAxes(s.op, "axis");
    Shape kept = s.x().shape();
    for (const int64_t axis : axes) kept[axis] = 1;
    const Expr dx = gradient({s.x(), Reshape(s.y(), kept), Reshape(s.dy(), kept), axes});
    return {Broadcast(dx, s.x().shape())};
  };
}

// Equal extremes share evenly.
Expr Extremum(const Reduced& r) {
  const Expr is_extreme = Equal(r.x, r.y) | Call("is_nan", {r.x});
  return Where(is_extreme, r.dy / Sum(Cast(is_extreme, r.x.dtype()), r.axes), 0);
}

// For each element of [rows, n], the product of the others in its row. It is the product of the
// element's siblings in a binary tree. Nothing is divided, so zeros are right at every order.
Expr ProductOfOthers(const Expr& matrix) {
  const int64_t rows = matrix.shape()[0];
  const int64_t n = matrix.shape()[1];
  const auto leaves = static_cast<int64_t>(std::bit_ceil<uint64_t>(n));
  Expr level = Call("pad", {matrix}, {{"paddings", Shape{0, 0, 0, leaves - n}}, {"value", 1}});
  std::vector<Expr> siblings;
  for (int64_t width = leaves / 2; width > 0; width /= 2) {
    const Expr halves = Reshape(level, {rows, 2, width});
    siblings.push_back(Call("reverse", {halves}, {{"axis", Axes{1}}}));
    level = Reduce("reduce_prod", halves, {1});
  }
  Expr others = matrix.draft().Fill({matrix.dtype(), {rows, 1}}, 1);
  for (; !siblings.empty(); siblings.pop_back()) {
    others = Reshape(others, {rows, 1, others.size() / rows}) * siblings.back();
  }
  return Slice(Reshape(others, {rows, leaves}), {0, 0}, {rows, n});
}

Expr Product(const Reduced& r) {
  Axes order = OtherAxes(r.axes, r.x.rank());
  order.insert(order.end(), r.axes.begin(), r.axes.end());
  const Expr moved = Transpose(r.x, order);
  const Expr others = ProductOfOthers(Reshape(moved, {r.y.size(), r.x.size() / r.y.size()}));
  return r.dy * Transpose(Reshape(others, moved.shape()), Inverse(order));
}

Grads Softmax(const Step& s) {
  return {s.y() * (s.dy() - Sum(s.dy() * s.y(), ops::ReducedAxes(s.op, "axes")))};
}

// Sharing the forward op's exponentials would store them all wherever a loss comes between.
Grads LogSoftmax(const Step& s) {
  return {s.dy() - Exp(s.y()) * Sum(s.dy(), ops::ReducedAxes(s.op, "axes"))};
}

// Layer norm and RMS norm. The statistics are spelt as in the forward ops, so that the compiler
// computes them once for both.
template <bool kCentres>
Grads TrailingNorm(const Step& s) {
  const Expr& x = s.x();
  const int64_t begin = (s.op.Int("begin_norm_axis") + x.rank()) % x.rank();
  const Axes axes = AxisRange(begin, x.rank());
  const Shape parameter(x.shape().begin() + begin, x.shape().end());

  Expr centred = kCentres ? x - Mean(x, axes) : x;
  Expr variance = Mean(centred * centred, axes);
  if (kCentres) {
    const Expr error = Mean(centred, axes);
    variance = Call("relu", {variance - error * error});
    centred = centred - error;
  }
  const Expr inverse_deviation = Rsqrt(variance + s.Number("epsilon"));
  const Expr normalised = centred * inverse_deviation;

  const bool has_scale = s.op.Flag("has_scale");
  const Expr g = has_scale ? s.dy() * Reshape(s.x(1), parameter) : s.dy();
  const Expr through_variance = normalised * Mean(g * normalised, axes);
  Grads grads = {((kCentres ? g - Mean(g, axes) : g) - through_variance) * inverse_deviation};
  if (has_scale) grads.emplace_back(SumTo(s.dy() * normalised, parameter));
  if (grads.size() < s.operands.size()) grads.emplace_back(SumTo(s.dy(), parameter));
  return grads;
}

// The channels of a batch norm's images.
struct Channels {
  explicit Channels(const Step& s) {
    const int64_t axis = s.op.Text("data_layout") == "NHWC" ? 3 : 1;
    shape[axis] = s.x().shape()[axis];
    others = OtherAxes({axis}, 4);
    count = Extent(s.x().shape(), others);
  }

  Expr Align(const Expr& parameter) const { return Reshape(parameter, shape); }
  Expr Total(const Expr& images) const { return Sum(images, others); }

  Shape shape = {1, 1, 1, 1};
  Axes others;
  double count;  // Of the elements in each channel.
};

Grads InferenceBatchNorm(const Step& s) {
  const Channels c(s);
  const Expr inverse_deviation = Rsqrt(c.Align(s.x(4)) + s.Number("epsilon"));
  const Expr gain = c.Align(s.x(1)) * inverse_deviation;
  const Expr dscale = c.Total(s.dy() * (s.x() - c.Align(s.x(3)))) * inverse_deviation;
  const Expr dbias = c.Total(s.dy());
  return {s.dy() * gain, dscale, dbias, -dbias * gain, -0.5 * dscale * gain * inverse_deviation};
}

Grads BatchNorm(const Step& s) {
  if (s.op.Flag("is_test")) return InferenceBatchNorm(s);
  const Channels c(s);
  const double momentum = s.Number("momentum");
  Grads grads(s.operands.size());
  if (s.result_grads[0]) {
    const Attributes attrs = {{"epsilon", s.op.Number("epsilon")},
                              {"data_layout", s.op.Text("data_layout")}};
    const std::vector<Expr> through_y =
        s.x().draft().Record("batch_norm_grad", {s.dy(), s.x(), s.x(1), s.y(1), s.y(2)}, attrs);
    grads = {through_y[0], through_y[1], through_y[2], std::nullopt, std::nullopt};
  }
  // A statistic of the batch is one result, and a part of the running one, which is another.
  const auto add_statistic = [&](int batch, int running, const Term& slope) {
    if (!s.result_grads[batch] && !s.result_grads[running]) return;
    const Expr dx = c.Align(s.dy(batch) + s.dy(running) * (1 - momentum)) / c.count * slope;
    grads[0] = grads[0] ? *grads[0] + dx : Broadcast(dx, s.x().shape());
    grads[running] = s.dy(running) * momentum;
  };
  add_statistic(1, 3, 1);
  add_statistic(2, 4, 2 * (s.x() - c.Align(s.y(1))));
  return grads;
}

// The op's operands are g, x, scale, mean and variance. With r = rsqrt(variance + epsilon) and
// h = (x - mean) * r, its results are scale * r * t, sum(g * h) and sum(g), where
// t = g - mean(g) - h * mean(g * h).
Grads BatchNormGrad(const Step& s) {
  const Channels c(s);
  const Expr& g = s.x(0);
  const Expr scale = c.Align(s.x(2));
  const Expr centred = s.x(1) - c.Align(s.x(3));
  const Expr r = Rsqrt(c.Align(s.x(4)) + s.Number("epsilon"));
  const Expr h = centred * r;
  const Expr mean_gh = c.Align(s.y(1)) / c.count;
  const Expr t = g - c.Align(s.y(2)) / c.count - h * mean_gh;

  const Expr dt = s.dy(0) * (scale * r);
  const Expr dgain = c.Total(s.dy(0) * t);
  const Expr dsum_gh = c.Align(s.dy(1)) - c.Total(dt * h) / c.count;
  const Expr dsum_g = c.Align(s.dy(2)) - c.Total(dt) / c.count;
  const Expr dh = dsum_gh * g - dt * mean_gh;
  const Expr dr = dgain * scale + c.Total(dh * centred);
  return {dt + dsum_g + dsum_gh * h, dh * r, dgain * r, -c.Total(dh) * r, -0.5 * dr * r * r * r};
}

}  // namespace

Rules ReductionRules() {
  return {
      {"reduce_sum", Reduction([](const Reduced& r) { return r.dy; })},
      {"reduce_mean",
       Reduction([](const Reduced& r) { return r.dy / Extent(r.x.shape(), r.axes); })},
      {"reduce_prod", Reduction(Product)},
      {"reduce_max", Reduction(Extremum)},
      {"reduce_min", Reduction(Extremum)},
      {"softmax", Softmax},
      {"log_softmax", LogSoftmax},
      {"layer_norm", TrailingNorm</*kCentres=*/true>},
      {"rms_norm", TrailingNorm</*kCentres=*/false>},
      {"batchnorm", BatchNorm},
      {"batch_norm_grad", BatchNormGrad},
  };
}

}  // namespace cinn::autodiff
