// Turns kernels into machine code for one target.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cinn/compile/routine_code.h"
#include "cinn/compile/scheduler.h"
#include "cinn/prim/routine.h"
#include "cinn/runtime/execution_plan.h"

namespace cinn {

// The symbol of the function at `position` among those compiled together.
inline std::string KernelName(size_t position) { return "kernel" + std::to_string(position); }

struct KernelCode {
  std::shared_ptr<const Launcher> launcher;
  double cycles = 0;  // As ir::Function has them.
};

// Its methods may be called from several threads at once.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual const Scheduler& scheduler() const = 0;

  // Where its kernels run; null for the host.
  virtual Device* device() const { return nullptr; }

  // The code of each kernel, which does not depend on how many threads compile it.
  virtual std::vector<KernelCode> Compile(std::span<const fusion::ClosedKernel> kernels) const = 0;

  virtual RoutineCode Compile(const prim::Call& call) const = 0;

  // The forms that a function takes on its way to machine code, and the function in one of them.
  virtual std::vector<std::string_view> listings() const = 0;
  virtual std::string List(const ir::Function& function, std::string_view listing) const = 0;
};

}  // namespace cinn
