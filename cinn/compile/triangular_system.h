// Every kind of triangular solve as one: L X = B, with L lower triangular. Only the strides differ.
#pragma once

#include <array>
#include <cstdint>

#include "cinn/prim/routine.h"

namespace cinn {

// Where a matrix's elements are, counted in elements. A stride may be negative.
struct MatrixLayout {
  int64_t start = 0;
  int64_t row_stride;
  int64_t column_stride;

  int64_t At(int64_t row, int64_t column) const {
    return start + row * row_stride + column * column_stride;
  }
  // The part from that element on.
  MatrixLayout From(int64_t row, int64_t column) const {
    return {At(row, column), row_stride, column_stride};
  }
  MatrixLayout Transposed() const { return {start, column_stride, row_stride}; }
  MatrixLayout WithRowsReversed(int64_t rows) const {
    return {At(rows - 1, 0), -row_stride, column_stride};
  }
  MatrixLayout WithColumnsReversed(int64_t columns) const {
    return {At(0, columns - 1), row_stride, -column_stride};
  }
};

// Where each matrix of a batch begins in an operand that is broadcast along some axes.
struct BatchLayout {
  // Neighbouring axes that are not broadcast.
  struct Run {
    int64_t period;  // How many matrices of the batch one step along it passes.
    int64_t extent;
    int64_t stride;
  };

  int64_t num_runs = 0;
  std::array<Run, kMaxRank / 2> runs = {};

  // For an operand that is not broadcast.
  static BatchLayout Dense(int64_t batch, int64_t matrix_size);

  int64_t StartOf(int64_t matrix) const;
};

struct TriangularSystem {
  TriangularSystem(const prim::TriangularSolve& solve, const prim::Call& call);

  int64_t batch = 1;
  int64_t order;    // Of L.
  int64_t columns;  // Of B.
  bool has_unit_diagonal;
  MatrixLayout triangle;
  BatchLayout triangles;
  MatrixLayout sides;  // Each B follows the one before.
};

// The lower triangular L of a Cholesky factorisation L L^T, in a matrix of that order.
MatrixLayout FactorLayout(const prim::Cholesky& cholesky, int64_t order);

}  // namespace cinn
