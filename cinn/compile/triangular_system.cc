#include "cinn/compile/triangular_system.h"

namespace cinn {
namespace {

MatrixLayout RowMajor(int64_t columns) { return {.row_stride = columns, .column_stride = 1}; }

}  // namespace

BatchLayout BatchLayout::Dense(int64_t batch, int64_t matrix_size) {
  return {.num_runs = 1, .runs = {Run{.period = 1, .extent = batch, .stride = matrix_size}}};
}

int64_t BatchLayout::StartOf(int64_t matrix) const {
  int64_t start = 0;
  for (int64_t position = 0; position < num_runs; ++position) {
    const auto& [period, extent, stride] = runs[position];
    start += matrix / period % extent * stride;
  }
  return start;
}

TriangularSystem::TriangularSystem(const prim::TriangularSolve& solve, const prim::Call& call)
    : order(call.operands[1].shape.back()), has_unit_diagonal(solve.has_unit_diagonal) {
  const Shape& a = call.operands[1].shape;
  const Shape& b = call.result.shape;
  const int batch_rank = call.result.rank() - 2;

  int64_t stride = order * order;
  for (int axis = batch_rank - 1; axis >= 0; --axis) {
    if (a[axis] > 1) {
      BatchLayout::Run* last =
          triangles.num_runs > 0 ? &triangles.runs[triangles.num_runs - 1] : nullptr;
      if (last != nullptr && last->period * last->extent == batch) {
        last->extent *= a[axis];
      } else {
        triangles.runs[triangles.num_runs++] = {batch, a[axis], stride};
      }
    }
    stride *= a[axis];
    batch *= b[axis];
  }

  // X A = B is A^T X^T = B^T.
  columns = solve.is_left_side ? b.back() : b[batch_rank];
  sides = solve.is_left_side ? RowMajor(b.back()) : RowMajor(b.back()).Transposed();
  const bool transposes = solve.is_transposed == solve.is_left_side;
  triangle = transposes ? RowMajor(order).Transposed() : RowMajor(order);

  // With the unknowns in reverse order, an upper triangle is a lower one.
  if (solve.is_upper != transposes) {
    triangle = triangle.WithRowsReversed(order).WithColumnsReversed(order);
    sides = sides.WithRowsReversed(order);
  }
}

MatrixLayout FactorLayout(const prim::Cholesky& cholesky, int64_t order) {
  return cholesky.is_upper ? RowMajor(order).Transposed() : RowMajor(order);
}

}  // namespace cinn
