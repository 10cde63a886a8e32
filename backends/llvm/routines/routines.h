// The routines for the host, in C++.
#pragma once

#include "cinn/compile/routine_code.h"
#include "cinn/prim/routine.h"

namespace cinn::llvm_backend {

RoutineCode CompileRoutine(const prim::Sort& routine, const prim::Call& call);
RoutineCode CompileRoutine(const prim::ArgSort& routine, const prim::Call& call);
RoutineCode CompileRoutine(const prim::RunningSum& routine, const prim::Call& call);
RoutineCode CompileRoutine(const prim::Scatter& routine, const prim::Call& call);
RoutineCode CompileRoutine(const prim::Cholesky& routine, const prim::Call& call);
RoutineCode CompileRoutine(const prim::TriangularSolve& routine, const prim::Call& call);

}  // namespace cinn::llvm_backend
