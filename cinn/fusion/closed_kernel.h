// A kernel that stands alone. It numbers its own buffers, so equal computations print alike and are
// compiled once.
#pragma once

#include "cinn/fusion/kernel_graph.h"

namespace cinn::fusion {

struct KernelBuffer {
  enum class Role : uint8_t { kInput, kOutput, kTile };

  Role role;
  DType dtype;
  int64_t size;     // In elements.
  BufferId source;  // In the KernelGraph. It is not printed.
  bool is_constant = false;
};

// Its arguments are the buffers that are not tiles, in order. Those that it gathers from or reports
// to come before any tile, so they keep their numbers in IR that leaves tiles out.
struct ClosedKernel : Kernel {
  std::vector<KernelBuffer> buffers;

  bool IsTile(BufferId buffer) const { return buffers[buffer].role == KernelBuffer::Role::kTile; }
};

ClosedKernel Close(const Kernel& kernel, const std::vector<Buffer>& buffers);

std::ostream& operator<<(std::ostream& out, const ClosedKernel& kernel);

}  // namespace cinn::fusion
