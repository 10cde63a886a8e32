// A blocked Cholesky factorisation, which updates the rest of the matrix after each block.
#include "backends/cuda/routines/routines.h"
#include "backends/cuda/routines/solver_kernels.h"
#include "cinn/runtime/make_launcher.h"

namespace cinn::cuda_backend {

RoutineCode CompileRoutine(const prim::Cholesky& routine, const prim::Call& call, const Gpu& gpu) {
  const int64_t batch = call.result.shape[0];
  const int64_t order = call.result.shape[1];
  const SolverKernels kernels(call.result.dtype, batch, gpu);
  const BatchLayout starts = BatchLayout::Dense(batch, order * order);
  return {MakeLauncher([=](void* const* arguments, Stream stream) {
    const Matrices whole{arguments[0], &starts, FactorLayout(routine, order)};
    Matrices a = whole;
    int64_t rest = order;
    while (rest > kBlockOrder) {
      rest -= kBlockOrder;
      const Matrices below = a.From(kBlockOrder, 0);
      kernels.Factor(a, kBlockOrder, stream);
      kernels.Substitute(a, /*has_unit_diagonal=*/false, below.Transposed(), kBlockOrder, rest,
                         stream);
      a = a.From(kBlockOrder, kBlockOrder);
      kernels.SubtractProduct(
          a, below, below.Transposed(),
          {.rows = rest, .columns = rest, .depth = kBlockOrder, .is_lower_only = true}, stream);
    }
    kernels.Factor(a, rest, stream);
    kernels.FinishFactor(whole, order, stream);
  })};
}

}  // namespace cinn::cuda_backend
