// The routines for a GPU, in CUDA C++ that NVRTC compiles.
#pragma once

#include "backends/cuda/gpu.h"
#include "cinn/compile/routine_code.h"
#include "cinn/prim/routine.h"

namespace cinn::cuda_backend {

RoutineCode CompileRoutine(const prim::Sort& routine, const prim::Call& call, const Gpu& gpu);
RoutineCode CompileRoutine(const prim::ArgSort& routine, const prim::Call& call, const Gpu& gpu);
RoutineCode CompileRoutine(const prim::RunningSum& routine, const prim::Call& call, const Gpu& gpu);
RoutineCode CompileRoutine(const prim::Scatter& routine, const prim::Call& call, const Gpu& gpu);
RoutineCode CompileRoutine(const prim::Cholesky& routine, const prim::Call& call, const Gpu& gpu);
RoutineCode CompileRoutine(const prim::TriangularSolve& routine, const prim::Call& call,
                           const Gpu& gpu);

}  // namespace cinn::cuda_backend
