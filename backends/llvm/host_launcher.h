// Runs a compiled kernel's tasks, on the thread pool if they are worth it.
#pragma once

#include "cinn/ir/ir.h"
#include "cinn/runtime/execution_plan.h"

namespace cinn::llvm_backend {

// Runs tasks [begin, end).
using KernelEntry = void (*)(void* const* arguments, int64_t begin, int64_t end, void* scratch);

// Where each scratch buffer begins in a thread's block, by buffer; the last entry is its size.
std::vector<int64_t> ScratchOffsets(const ir::Function& function);

// What launching needs to know of a function.
struct LaunchShape {
  int64_t tasks;
  int64_t scratch_bytes;  // For each thread.
  double cycles;
};

LaunchShape LaunchShapeOf(const ir::Function& function);

// `entry` is a KernelEntry, and keeps its code alive.
std::shared_ptr<const Launcher> MakeHostLauncher(LaunchShape shape, std::shared_ptr<void> entry);

}  // namespace cinn::llvm_backend
