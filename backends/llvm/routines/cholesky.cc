#include "backends/llvm/routines/routines.h"
#include "cinn/common/error.h"
#include "cinn/common/text.h"

namespace cinn::llvm_backend {

RoutineCode CompileRoutine(const prim::Cholesky&, const prim::Call& call) {
  throw InternalError(Cat("no code for ", call));
}

}  // namespace cinn::llvm_backend
