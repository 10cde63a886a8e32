#include "cinn/runtime/execution_plan.h"

#include "cinn/runtime/guard_pages.h"
#include "cinn/runtime/memory_pool.h"

namespace cinn {

void ExecutionPlan::Run(const void* const* input_data, void* const* output_data) const {
  const std::shared_ptr<void> workspace = workspace_bytes > 0 ? Allocate(workspace_bytes) : nullptr;
  CallState state(*this);
  Launch(input_data, output_data, workspace.get(), state.data(), Stream());
  state.CheckIndices();
}

void ExecutionPlan::Launch(const void* const* input_data, void* const* output_data, void* workspace,
                           void* call_state, Stream stream) const {
  const auto address_of = [&](Location location) -> void* {
    switch (location.space) {
      case Location::Space::kInput: return const_cast<void*>(input_data[location.position]);
      case Location::Space::kOutput: return output_data[location.position];
      case Location::Space::kConstant: return constants[location.position].data();
      case Location::Space::kCallState:
        return static_cast<int64_t*>(call_state) + location.position;
      case Location::Space::kWorkspace: break;
    }
    return static_cast<std::byte*>(workspace) + location.position;
  };

  const bool is_guarded = device == nullptr && HasGuardPages();
  // Kept between calls, which then allocate nothing.
  thread_local std::vector<void*> reused;
  std::vector<void*>& arguments = reused;
  for (const Step& step : steps) {
    arguments.clear();
    for (const Location location : step.arguments) {
      arguments.push_back(static_cast<std::byte*>(address_of(location)) + location.start);
    }
    if (is_guarded) [[unlikely]] {
      LaunchGuarded(step, arguments.data());
    } else {
      step.launcher->Launch(arguments.data(), stream);
    }
  }
}

}  // namespace cinn
