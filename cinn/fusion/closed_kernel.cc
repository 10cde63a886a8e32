#include "cinn/fusion/closed_kernel.h"

#include <map>
#include <ostream>

namespace cinn::fusion {

ClosedKernel Close(const Kernel& kernel, const std::vector<Buffer>& buffers) {
  using enum KernelBuffer::Role;
  ClosedKernel closed{kernel, {}};
  std::map<BufferId, BufferId> numbers;
  const auto renumber = [&](Access& access) {
    const auto [entry, is_new] = numbers.try_emplace(access.buffer, numbers.size());
    if (is_new) {
      const Buffer& buffer = buffers[access.buffer];
      const auto role = kernel.ResultIn(access.buffer) != nullptr ? kOutput : kInput;
      closed.buffers.push_back({buffer.role == Buffer::Role::kTile ? kTile : role,
                                buffer.type.dtype, buffer.type.num_elements(), access.buffer});
    }
    access.buffer = entry->second;
  };
  for (Stage& stage : closed.stages) stage.ForEachAccess(renumber);
  return closed;
}

std::ostream& operator<<(std::ostream& out, const ClosedKernel& kernel) {
  for (BufferId id = 0; id < kernel.buffers.size(); ++id) {
    const KernelBuffer& buffer = kernel.buffers[id];
    out << "  b" << id << ": " << buffer.dtype << "[" << buffer.size << "]"
        << (kernel.IsTile(id) ? ", tile\n" : "\n");
  }
  return out << static_cast<const Kernel&>(kernel);
}

}  // namespace cinn::fusion
