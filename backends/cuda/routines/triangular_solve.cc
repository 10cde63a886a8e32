// Blocked substitution, which takes each block of unknowns out of all later equations.
#include "backends/cuda/routines/routines.h"
#include "backends/cuda/routines/solver_kernels.h"
#include "cinn/runtime/make_launcher.h"

namespace cinn::cuda_backend {

RoutineCode CompileRoutine(const prim::TriangularSolve& routine, const prim::Call& call,
                           const Gpu& gpu) {
  const TriangularSystem system(routine, call);
  const SolverKernels kernels(call.result.dtype, system.batch, gpu);
  const BatchLayout side_starts = BatchLayout::Dense(system.batch, system.order * system.columns);
  return {MakeLauncher([=](void* const* arguments, Stream stream) {
    Matrices triangle{arguments[0], &system.triangles, system.triangle};
    Matrices sides{arguments[1], &side_starts, system.sides};
    int64_t rest = system.order;
    while (rest > kBlockOrder) {
      rest -= kBlockOrder;
      kernels.Substitute(triangle, system.has_unit_diagonal, sides, kBlockOrder, system.columns,
                         stream);
      kernels.SubtractProduct(sides.From(kBlockOrder, 0), triangle.From(kBlockOrder, 0), sides,
                              {.rows = rest, .columns = system.columns, .depth = kBlockOrder},
                              stream);
      triangle = triangle.From(kBlockOrder, kBlockOrder);
      sides = sides.From(kBlockOrder, 0);
    }
    kernels.Substitute(triangle, system.has_unit_diagonal, sides, rest, system.columns, stream);
  })};
}

}  // namespace cinn::cuda_backend
