#include "backends/cuda/routines/routines.h"
#include "cinn/common/error.h"
#include "cinn/common/text.h"

namespace cinn::cuda_backend {

RoutineCode CompileRoutine(const prim::Scatter&, const prim::Call& call, const Gpu&) {
  throw InternalError(Cat("no code for ", call));
}

}  // namespace cinn::cuda_backend
