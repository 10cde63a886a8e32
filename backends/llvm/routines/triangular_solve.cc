// Blocked substitution, which takes each block of unknowns out of all later equations.
#include <algorithm>

#include "backends/llvm/routines/block_steps.h"
#include "backends/llvm/routines/parallel.h"
#include "backends/llvm/routines/routines.h"
#include "cinn/runtime/make_launcher.h"

namespace cinn::llvm_backend {
namespace {

// Up to this many multiply-adds, packing costs more than vectors save.
constexpr double kPlainMultiplyAdds = 160;

// Columns are independent. Taking this many at a time bounds the memory for packing.
constexpr int64_t kSlabColumns = 4096;

double MultiplyAdds(const TriangularSystem& system) {
  const auto order = static_cast<double>(system.order);
  return order * (order + 1) / 2 * static_cast<double>(system.columns);
}

template <typename T>
void SolvePlainly(Matrix<T> triangle, bool has_unit_diagonal, Matrix<T> sides) {
  for (int64_t row = 0; row < sides.rows; ++row) {
    const T diagonal = has_unit_diagonal ? 1 : triangle.Get(row, row);
    for (int64_t column = 0; column < sides.columns; ++column) {
      T value = sides.Get(row, column);
      for (int64_t k = 0; k < row; ++k) value -= triangle.Get(row, k) * sides.Get(k, column);
      sides.Set(row, column, value / diagonal);
    }
  }
}

template <typename T>
void SolveSlab(Matrix<T> triangle, bool has_unit_diagonal, Matrix<T> sides, BlockSteps<T>& steps) {
  while (triangle.rows > kBlockOrder) {
    const int64_t rest = triangle.rows - kBlockOrder;
    const Matrix<T> head = sides.Rows(0, kBlockOrder);
    steps.Substitute(triangle.Square(0, kBlockOrder), has_unit_diagonal, head);
    sides = sides.Rows(kBlockOrder, rest);
    steps.SubtractProduct(sides, triangle.Rows(kBlockOrder, rest).Columns(0, kBlockOrder), head,
                          Wanted::kAll);
    triangle = triangle.Square(kBlockOrder, rest);
  }
  steps.Substitute(triangle, has_unit_diagonal, sides);
}

template <typename T>
void SolveOne(const TriangularSystem& system, int64_t position, void* const* arguments,
              BlockSteps<T>& steps) {
  const int64_t order = system.order;
  const int64_t columns = system.columns;
  const Matrix<T> triangle = Matrix<T>{arguments[0], system.triangle, order, order}.Shifted(
      system.triangles.StartOf(position));
  const Matrix<T> sides =
      Matrix<T>{arguments[1], system.sides, order, columns}.Shifted(position * order * columns);
  if (MultiplyAdds(system) <= kPlainMultiplyAdds) {
    SolvePlainly(triangle, system.has_unit_diagonal, sides);
    return;
  }
  const int64_t slab = order > kBlockOrder ? kSlabColumns : columns;
  for (int64_t first = 0; first < columns; first += slab) {
    SolveSlab(triangle, system.has_unit_diagonal,
              sides.Columns(first, std::min(slab, columns - first)), steps);
  }
}

template <typename T>
RoutineCode CompileFor(const TriangularSystem& system) {
  const TileKernels<T> kernels = HostTileKernels<T>();
  return {MakeLauncher([=](void* const* arguments, Stream /*stream*/) {
    const auto solve = [&](int64_t begin, int64_t end, int /*thread*/) {
      BlockSteps<T> steps(kernels);
      for (int64_t position = begin; position < end; ++position) {
        SolveOne(system, position, arguments, steps);
      }
    };
    ParallelFor(system.batch, ThreadsForBatch(system.batch, MultiplyAdds(system)), solve);
  })};
}

}  // namespace

RoutineCode CompileRoutine(const prim::TriangularSolve& routine, const prim::Call& call) {
  const TriangularSystem system(routine, call);
  return call.result.dtype == kFloat32 ? CompileFor<float>(system) : CompileFor<double>(system);
}

}  // namespace cinn::llvm_backend
