// Factorisations and solvers.
#include <algorithm>

#include "cinn/ops/families.h"

namespace cinn::ops {
namespace {

using prim::Value;

constexpr DTypeSet kWideFloats{"float32 or float64",
                               [](DType d) { return d == kFloat32 || d == kFloat64; }};

// The order of the matrices in the first operand.
int64_t SquareOrder(const OpCall& op) {
  const TensorType& type = op.Type(0);
  if (type.rank() < 2 || type.shape.back() != type.shape[type.rank() - 2]) {
    throw op.Error(op.OperandName(0), "must hold square matrices, as [..., n, n], got ", type);
  }
  return type.shape.back();
}

// Errors of float32 grow with the condition number. Up to this order float64 costs little more.
constexpr int64_t kMaxWidenedOrder = 256;

Value InWorkingDType(const OpCall& op, Value x) {
  return SquareOrder(op) <= kMaxWidenedOrder ? x.builder().Cast(x, kFloat64) : x;
}

Types InferCholesky(const OpCall& op) {
  SquareOrder(op);
  op.Flag("upper");
  return {op.Type(0)};
}

Values DecomposeCholesky(prim::Builder& b, const OpCall& op, const Values& in) {
  const TensorType& type = op.Type(0);
  if (type.num_elements() == 0) return {in[0]};
  const int64_t n = SquareOrder(op);
  const Value matrices =
      b.Reshape(InWorkingDType(op, in[0]), {type.num_elements() / (n * n), n, n});
  const prim::Cholesky routine{.is_upper = op.Flag("upper")};
  return {b.Cast(b.Reshape(b.Call(routine, {matrices}, matrices.type()), type.shape), type.dtype)};
}

prim::TriangularSolve SolveRoutine(const OpCall& op) {
  return {.is_left_side = op.Flag("left_side"),
          .is_upper = op.Flag("upper"),
          .is_transposed = op.Flag("transpose_a"),
          .has_unit_diagonal = op.Flag("unit_diagonal")};
}

Shape WithRank(Shape shape, size_t rank) {
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

Shape SolutionShape(const OpCall& op) {
  const size_t rank = std::max(op.Type(0).shape.size(), op.Type(1).shape.size());
  const Shape a = WithRank(op.Type(0).shape, rank);
  Shape solution = WithRank(op.Type(1).shape, rank);
  for (size_t axis = 0; axis + 2 < rank; ++axis) {
    if (solution[axis] == 1) solution[axis] = a[axis];
    if (a[axis] == 1 || a[axis] == solution[axis]) continue;
    throw op.Error("input2", "is ", op.Type(1), ", whose batch does not broadcast with that of ",
                   "'input1', which is ", op.Type(0));
  }
  if (const std::string problem = ShapeProblem(solution); !problem.empty()) {
    throw op.Error("input2", "broadcasts to ", ToString(solution), ", which ", problem);
  }
  return solution;
}

Types InferTriangularSolve(const OpCall& op) {
  const int64_t n = SquareOrder(op);
  op.CheckSameDType(1, 0);
  const TensorType& sides = op.Type(1);
  const bool is_left_side = SolveRoutine(op).is_left_side;
  if (sides.rank() < 2 || sides.shape[sides.rank() - (is_left_side ? 2 : 1)] != n) {
    throw op.Error("input2", "must hold matrices of ", n, is_left_side ? " rows" : " columns",
                   " to match 'input1', which is ", op.Type(0), ", got ", sides);
  }
  return {{sides.dtype, SolutionShape(op)}};
}

Values DecomposeTriangularSolve(prim::Builder& b, const OpCall& op, const Values& in) {
  const Shape shape = SolutionShape(op);
  const Value a = b.Reshape(InWorkingDType(op, in[0]), WithRank(in[0].shape(), shape.size()));
  const Value sides = b.Broadcast(InWorkingDType(op, in[1]), shape);
  return {b.Cast(b.Call(SolveRoutine(op), {sides, a}, sides.type()), in[1].dtype())};
}

constexpr OpDef kOps[] = {
    {.name = "cholesky",
     .operands = {"x"},
     .dtypes = kWideFloats,
     .infer = InferCholesky,
     .decompose = DecomposeCholesky},
    {.name = "triangular_solve",
     .operands = {"input1", "input2"},
     .dtypes = kWideFloats,
     .infer = InferTriangularSolve,
     .decompose = DecomposeTriangularSolve},
};

}  // namespace

std::span<const OpDef> LinearSystemOps() { return kOps; }

}  // namespace cinn::ops
