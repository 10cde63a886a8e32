// Work that no loop nest expresses well. Each backend has code of its own for it.
#pragma once

#include <iosfwd>
#include <variant>
#include <vector>

#include "cinn/common/tensor_type.h"

namespace cinn::prim {

// From x[rows, n], the first k of each sorted row. NaN is the largest value, -0 equals 0, and equal
// values keep their order.
struct Sort {
  bool is_descending;
};

// The same, but the result holds each value's position in its row, as int32 or int64.
struct ArgSort {
  bool is_descending;
};

// The running sums of x[outer, n, inner] along its middle axis. x is no half.
struct RunningSum {
  bool is_exclusive;
  bool is_reversed;
};

// Updates x[outer, n, inner] with updates[outer, m, inner], at m positions along its middle axis,
// as if they were taken in order. The positions have any integer dtype. A negative one counts from
// the end, and one out of range is skipped. A fourth operand, which holds their check, is not read.
// Halves cannot be added.
struct Scatter {
  bool adds;
};

// Updates x[batch, n, n] to its factor.
struct Cholesky {
  bool is_upper;
};

// Updates b[batch..., rows, columns] to the solution, given a[batch..., n, n]. The batch axes of
// `a` are as many as those of `b`, and broadcast to them.
struct TriangularSolve {
  bool is_left_side;
  bool is_upper;
  bool is_transposed;
  bool has_unit_diagonal;
};

using Routine = std::variant<Sort, ArgSort, RunningSum, Scatter, Cholesky, TriangularSolve>;

// One use of a routine. No operand is empty.
struct Call {
  Routine routine;
  std::vector<TensorType> operands;
  TensorType result;

  // If so, the result starts as a copy of the first operand, which the routine does not see.
  bool updates_in_place() const;
};

// Calls that print alike are equal.
std::ostream& operator<<(std::ostream& out, const Call& call);

}  // namespace cinn::prim
