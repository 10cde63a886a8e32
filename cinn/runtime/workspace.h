// Places the values that pass between kernels in one block, reusing the space of dead ones.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace cinn {

// A value is alive from the step that writes it through the last that reads it.
struct Lifetime {
  int64_t bytes;
  int first_step;
  int last_step;
  std::optional<int64_t> skew;  // If given, its offset modulo kAliasingBytes.
};

struct WorkspaceLayout {
  std::vector<int64_t> offsets;  // One for each lifetime; multiples of kBufferAlignment.
  int64_t bytes = 0;
};

WorkspaceLayout PlanWorkspace(const std::vector<Lifetime>& lifetimes);

}  // namespace cinn
