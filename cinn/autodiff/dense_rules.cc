// Gradients of the ops on matrices and images.
#include <algorithm>
#include <cctype>
#include <utility>

#include "cinn/autodiff/rules.h"
#include "cinn/graph/op_def.h"
#include "cinn/ops/windows.h"

namespace cinn::autodiff {
namespace {

// Linear algebra.

// A batch of matrices, which stand for their transposes if the flag is set.
struct Matrices {
  Matrices T() const { return {stored, !is_transposed}; }

  Expr stored;
  bool is_transposed = false;
};

// Moves the batch axes `folded` into the columns.
Matrices FoldIntoColumns(const Matrices& m, const Axes& folded) {
  if (folded.empty()) return m;
  const int64_t rank = m.stored.rank();
  const int64_t columns = m.is_transposed ? rank - 2 : rank - 1;
  Axes order = OtherAxes(folded, rank);
  order.insert(std::ranges::find(order, columns), folded.begin(), folded.end());
  Shape shape = m.stored.shape();
  for (const int64_t axis : folded) shape[columns] *= std::exchange(shape[axis], 1);
  return {Reshape(Transpose(m.stored, order), shape), m.is_transposed};
}

Expr Matmul(const Matrices& x, const Matrices& y, double alpha = 1) {
  return Call(
      "matmul", {x.stored, y.stored},
      {{"transpose_x", x.is_transposed}, {"transpose_y", y.is_transposed}, {"alpha", alpha}});
}

// alpha * x @ y as the gradient of `operand`, in its stored layout. All three have one rank. The
// batch axes along which it was broadcast join the product's sum, so no product is stored for each.
Expr ProductFor(const Matrices& operand, const Matrices& x, const Matrices& y, double alpha) {
  Axes broadcast;
  for (int64_t axis = 0; axis < operand.stored.rank() - 2; ++axis) {
    if (operand.stored.shape()[axis] == 1 && x.stored.shape()[axis] != 1) broadcast.push_back(axis);
  }
  const Matrices left = FoldIntoColumns(x, broadcast);
  const Matrices right = FoldIntoColumns(y.T(), broadcast).T();
  return operand.is_transposed ? Matmul(right.T(), left.T(), alpha) : Matmul(left, right, alpha);
}

Grads ProductGrads(const Matrices& x, const Matrices& y, const Expr& dz, double alpha) {
  return {ProductFor(x, {dz}, y.T(), alpha), ProductFor(y, x.T(), {dz}, alpha)};
}

Expr Padded(const Expr& x, int64_t rank) { return Reshape(x, WithRank(x.shape(), rank)); }

// A vector is one row on the left, and one column on the right.
Grads MatmulRule(const Step& s) {
  const Expr& x = s.x(0);
  const Expr& y = s.x(1);
  const int64_t rank = std::max({x.rank(), y.rank(), int64_t{2}});
  const Matrices left{Padded(x, rank), x.rank() > 1 && s.op.Flag("transpose_x")};
  const Matrices right{Padded(y, rank), y.rank() == 1 || s.op.Flag("transpose_y")};
  const Expr dz = Reshape(s.dy(), Matmul(left, right).shape());
  return ProductGrads(left, right, dz, s.Number("alpha"));
}

Grads Mul(const Step& s) {
  const auto flattened = [&](const Expr& x, std::string_view key) {
    const int64_t count = s.op.Int(key);
    const int64_t rows = Extent(x.shape(), AxisRange(0, count < 0 ? count + x.rank() : count));
    return Reshape(x, {rows, x.size() / rows});
  };
  const Matrices left{flattened(s.x(0), "x_num_col_dims")};
  const Matrices right{flattened(s.x(1), "y_num_col_dims"), s.op.Flag("is_infer")};
  return ProductGrads(left, right, Reshape(s.dy(), Matmul(left, right).shape()), 1);
}

// Column minus row, for the square matrices of x.
Expr Diagonals(const Expr& x) {
  const int64_t n = x.shape().back();
  return x.draft().Iota(n, 1, 2) - x.draft().Iota(n, 0, 2);
}

// With x = L L^T, it is the symmetric part of L^-T P L^-1, where P is the lower triangle of L^T dL
// with its diagonal halved.
Grads Cholesky(const Step& s) {
  const bool is_upper = s.op.Flag("upper");
  const auto solve = [&](const Expr& sides, bool is_left_side) {
    return Call("triangular_solve", {s.y(), sides},
                {{"left_side", is_left_side},
                 {"upper", is_upper},
                 {"transpose_a", is_left_side != is_upper},
                 {"unit_diagonal", false}});
  };
  const Expr product = Matmul({s.y(), !is_upper}, {s.dy(), is_upper});
  const Expr diagonals = Diagonals(product);
  const Expr p = Where(diagonals < 0, product, Where(diagonals > 0, 0, 0.5 * product));
  const Expr dx = solve(solve(p, true), false);
  Axes swapped = AxisRange(0, dx.rank());
  std::iter_swap(swapped.rbegin(), swapped.rbegin() + 1);
  return {0.5 * (dx + Transpose(dx, swapped))};
}

// For A X = B, dB = A^-T dX and dA = -dB X^T, on the elements of A that are read.
Grads TriangularSolve(const Step& s) {
  const Matrices a{Padded(s.x(0), s.y().rank()), s.op.Flag("transpose_a")};
  const Matrices x{s.y()};
  const Matrices db{
      Call("triangular_solve", {s.x(0), s.dy()}, s.AttrsWith({{"transpose_a", !a.is_transposed}}))};
  const Expr da =
      s.op.Flag("left_side") ? ProductFor(a, db, x.T(), -1) : ProductFor(a, x.T(), db, -1);
  const Expr distance = s.op.Flag("upper") ? Diagonals(da) : -Diagonals(da);
  const Expr is_read = distance >= (s.op.Flag("unit_diagonal") ? 1 : 0);
  return {Where(is_read, da, 0), SumTo(db.stored, s.x(1).shape())};
}

// Convolution. Its three forms are the derivatives of one trilinear form in the images x, the
// filters w and the result's gradient g, so the gradients of each are the other two.
Grads Convolution(const Step& s) {
  const std::string type = s.op.def().name == "conv" ? s.op.Text("conv_type") : "forward";
  const bool is_forward = type == "forward";
  const bool is_for_data = type == "backward_data";
  const Expr x = is_for_data ? s.dy() : s.x(0);
  const Expr w = is_forward ? s.x(1) : is_for_data ? s.x(0) : s.dy();
  const Expr g = is_forward ? s.dy() : s.x(1);

  const int channel = ops::LayoutOf(s.op, "data_format").channel;
  const int64_t groups = x.shape()[channel] / w.shape()[channel];
  const auto conv = [&](const char* form, const std::vector<Expr>& operands, const Expr& result) {
    return Call(
        "conv", operands,
        s.AttrsWith({{"conv_type", form}, {"groups", groups}, {"output_shape", result.shape()}}));
  };
  const Expr dx = conv("backward_data", {w, g}, x);
  const Expr dw = conv("backward_filter", {x, g}, w);
  if (is_forward) return {dx, dw};
  return {is_for_data ? dw : dx, conv("forward", {x, w}, g)};
}

// Pooling.

Grads Pool(const Step& s) { return {Call("pool2d_grad", {s.x(), s.y(), s.dy()}, s.attrs)}; }

// For each window, the element of `values` at the first maximum of x. In a stable descending sort
// of its image, that maximum has the least place in the window, which pooling can find.
Expr TakeAtMaxima(const Step& s, const Expr& values) {
  const ops::ImageLayout layout = ops::LayoutOf(s.op, "data_format");
  const int64_t axis = layout.spatial[0];
  const auto as_lines = [&](const Expr& images) {
    Shape shape = images.shape();
    shape[axis] *= std::exchange(shape[layout.spatial[1]], 1);
    return Reshape(images, shape);
  };
  const Expr lines = as_lines(s.x());
  const std::vector<Expr> sorted =
      lines.draft().Record("argsort", {lines}, {{"axis", axis}, {"is_ascend", false}});
  const Expr places = Reshape(Cast(sorted[1], kFloat64), s.x().shape());
  const Expr least = as_lines(-Call("pool2d", {-places}, s.attrs));
  const Expr has_cells = least < lines.shape()[axis];  // A window may hold only padding.
  const Expr winners = Gather(sorted[0], Cast(Where(has_cells, least, 0), kInt64), axis);
  return Where(has_cells, Gather(as_lines(values), winners, axis), 0);
}

// The op is linear in its last operand, and piecewise constant in the others.
Grads PoolGrad(const Step& s) {
  const bool is_max = std::tolower(s.op.Text("pooling_type").front()) == 'm';
  return {std::nullopt, std::nullopt,
          is_max ? TakeAtMaxima(s, s.dy()) : Call("pool2d", {s.dy()}, s.attrs)};
}

}  // namespace

Rules DenseRules() {
  return {
      {"matmul", MatmulRule},    {"mul", Mul},
      {"cholesky", Cholesky},    {"triangular_solve", TriangularSolve},

      {"conv2d", Convolution},   {"depthwise_conv2d", Convolution},
      {"conv", Convolution},     {"pool2d", Pool},
      {"pool2d_grad", PoolGrad},
  };
}

}  // namespace cinn::autodiff
