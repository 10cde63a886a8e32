// What an Executable does when it is called: which kernels run, in what order, on which memory.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "cinn/runtime/call_state.h"
#include "cinn/runtime/executable.h"

namespace cinn {

class Device;

// One kernel's machine code, with whatever its backend needs to start it.
class Launcher {
 public:
  virtual ~Launcher() = default;
  // On the host it runs the kernel; on a device it queues it on `stream`.
  virtual void Launch(void* const* arguments, Stream stream) const = 0;
};

// Where a kernel's argument is during a call.
struct Location {
  enum class Space : uint8_t { kInput, kOutput, kConstant, kWorkspace, kCallState };

  Space space;
  // In the list of inputs, outputs or constants, or of the state's words. In the workspace, a byte
  // offset.
  int64_t position;
  int64_t start = 0;  // Bytes to skip from there.
  int64_t bytes = 0;  // That the kernel may touch after those.
};

struct Work {
  double bytes = 0;
  std::optional<double> flops;
};

// A whole tensor that a step reads or writes, even if only in part.
struct StepOperand {
  Location::Space space;
  int id;  // Its position. In the workspace, whose places are reused, a number of its own.
  TensorType type;
};

struct Step {
  std::shared_ptr<const Launcher> launcher;
  std::vector<Location> arguments;
  // For profiles. The names are static.
  std::vector<std::string_view> ops;
  Work work;
  // For pictures. They leave out the call's state and a routine's scratch space.
  std::vector<StepOperand> reads;
  std::vector<StepOperand> writes;
};

struct ExecutionPlan {
  Device* device = nullptr;  // Where the kernels and the constants are; null for the host.
  std::vector<TensorType> inputs;
  std::vector<TensorType> outputs;
  std::vector<int64_t> output_skews;  // For Allocate, on the host.
  std::vector<Tensor> constants;
  std::vector<Step> steps;
  int64_t workspace_bytes = 0;
  std::vector<IndexCheck> index_checks;
  bool needs_random_key = false;
  // A call takes a few microseconds at most, so releasing a lock around it would not pay.
  bool is_brief = false;

  // For the host. Checks only indices. `input_data` and `output_data` are contiguous and of the
  // types above. Outputs overlap nothing, and those of kMinPooledBytes or more come from Allocate.
  void Run(const void* const* input_data, void* const* output_data) const;

  // Launches each step, on memory that the caller has placed where the kernels run.
  void Launch(const void* const* input_data, void* const* output_data, void* workspace,
              void* call_state, Stream stream) const;
};

// Lets language bindings check and allocate their own arrays, and skip Tensor.
struct ExecutableInternals {
  static const ExecutionPlan& Plan(const Executable& executable) { return *executable.plan_; }
};

}  // namespace cinn
